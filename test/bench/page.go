package main

import (
	"fmt"
	"os"
	"strings"
)

// rewriteMarked replaces what a page has between <!-- bench NAME --> and the next <!-- end -->.
func rewriteMarked(path, name, text string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	begin, end := "<!-- bench "+name+" -->", "<!-- end -->"
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return fmt.Errorf("%s has no %s followed by %s", path, begin, end)
	}
	return os.WriteFile(path, []byte(before+begin+"\n\n"+text+"\n"+end+after), 0o644)
}
