package main

import (
	"fmt"
	"os"
	"strings"
)

type passwordFlags struct {
	Password     string `xor:"password" placeholder:"PASSWORD" help:"The password that clients give with AUTH."`
	PasswordFile string `xor:"password" placeholder:"FILE" help:"Read --password from a file."`
}

// password returns "" if there is none.
func (f passwordFlags) password() (string, error) {
	if f.PasswordFile == "" {
		return f.Password, nil
	}
	content, err := os.ReadFile(f.PasswordFile)
	if err != nil {
		return "", fmt.Errorf("--password-file: %w: name a readable file that holds the password", err)
	}
	// Editors add a byte order mark and a line ending. Spaces may be meant.
	password := strings.TrimRight(strings.TrimPrefix(string(content), "\ufeff"), "\r\n")
	if password == "" {
		return "", fmt.Errorf("--password-file: %s is empty: write the password into it", f.PasswordFile)
	}
	return password, nil
}
