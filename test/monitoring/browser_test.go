//go:build clients

package monitoring

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"holdfast/test/harness"
)

var screenshots = flag.String("screenshots", "", "a folder to save pictures of the status page in")

// A browser is one tab of a headless Chromium, driven through the DevTools
// protocol on a pair of pipes.
type browser struct {
	t        *testing.T
	commands *os.File
	pipe     *os.File
	messages *bufio.Reader
	session  string
	lastID   int

	requests []string // every URL that the page has asked for
	problems []string // uncaught errors, and what its content policy has stopped
}

type object = map[string]any

func openBrowser(t *testing.T) *browser {
	t.Helper()
	commandsOut, commandsIn, err := os.Pipe()
	must(t, err)
	messagesOut, messagesIn, err := os.Pipe()
	must(t, err)
	profile := t.TempDir()
	// It has no sandbox when run as root. It can resolve no name, so it reaches only the node.
	cmd := exec.Command("chromium", "--headless", "--no-sandbox", "--remote-debugging-pipe", "--user-data-dir="+profile,
		"--disable-gpu", "--disable-dev-shm-usage", "--hide-scrollbars", "--no-first-run", "--no-proxy-server",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "about:blank")
	cmd.ExtraFiles = []*os.File{commandsOut, messagesIn}
	cmd.Env = append(os.Environ(), "XDG_CONFIG_HOME="+profile, "XDG_CACHE_HOME="+profile)
	process := harness.Spawn(t, "chromium", cmd)
	_, _ = commandsOut.Close(), messagesIn.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-process.Pid(), syscall.SIGKILL) // the group that Spawn gave it
		_, _ = commandsIn.Close(), messagesOut.Close()
	})

	b := &browser{t: t, commands: commandsIn, pipe: messagesOut, messages: bufio.NewReader(messagesOut)}
	target := b.call("Target.createTarget", object{"url": "about:blank"}).TargetID
	b.session = b.call("Target.attachToTarget", object{"targetId": target, "flatten": true}).SessionID
	for _, domain := range []string{"Runtime", "Log", "Network"} {
		b.call(domain+".enable", object{})
	}
	return b
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An outcome has the fields of all the results that are used here.
type outcome struct {
	TargetID, SessionID string
	Data                []byte
	Result              struct{ Value string }
}

// call notes the events that come before its result.
func (b *browser) call(method string, params object) outcome {
	b.t.Helper()
	b.lastID++
	command := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	text, err := json.Marshal(command)
	must(b.t, err)
	_, err = b.commands.Write(append(text, 0))
	must(b.t, err)
	must(b.t, b.pipe.SetReadDeadline(time.Now().Add(harness.Patience)))
	for {
		text, err := b.messages.ReadBytes(0)
		must(b.t, err)
		var message struct {
			ID     int
			Method string
			Result outcome
			Error  json.RawMessage
			Params struct {
				Request struct{ URL string }
				Entry   struct{ Source, Level string }
			}
		}
		must(b.t, json.Unmarshal(text[:len(text)-1], &message))
		switch entry := message.Params.Entry; {
		case message.Error != nil:
			b.t.Fatalf("%s: %s", method, message.Error)
		case message.ID == b.lastID:
			return message.Result
		case message.Method == "Network.requestWillBeSent":
			b.requests = append(b.requests, message.Params.Request.URL)
		case message.Method == "Runtime.exceptionThrown", entry.Level == "error" && entry.Source != "network":
			b.problems = append(b.problems, string(text))
		}
	}
}

// evaluate returns an expression's value as text.
func (b *browser) evaluate(expression string) string {
	b.t.Helper()
	return b.call("Runtime.evaluate", object{"expression": "(async () => String(" + expression + "))()", "awaitPromise": true}).Result.Value
}

// await waits until an expression's value has all these parts.
func (b *browser) await(expression string, parts ...string) {
	b.t.Helper()
	harness.Eventually(b.t, expression, func() error {
		got := b.evaluate(expression)
		for _, part := range parts {
			if !strings.Contains(got, part) {
				return fmt.Errorf("no %q in %.2000q; problems: %s", part, got, b.problems)
			}
		}
		return nil
	})
}

func (b *browser) awaitText(selector string, parts ...string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.querySelector(%q)?.innerText", selector), parts...)
}

// look shows the page at a width and in a colour scheme. It must not overflow.
func (b *browser) look(name string, width int, scheme string) {
	b.t.Helper()
	b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false})
	b.await("document.documentElement.scrollWidth", fmt.Sprint(width))
	if *screenshots != "" {
		picture := b.call("Page.captureScreenshot", object{"captureBeyondViewport": true}).Data
		must(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o600))
	}
}
