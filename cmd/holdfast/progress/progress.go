// Package progress shows how far long work has come, on standard error and only
// if that is a terminal. A bar leaves nothing behind, so a command's output is
// the same with and without it.
package progress

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Unknown is the total of work whose end cannot be foreseen.
const Unknown = -1

// A Bar counts work. Clear must not run beside another method.
type Bar struct{ bar *progressbar.ProgressBar }

// Bytes starts a bar that counts bytes.
func Bytes(description string, total int64) *Bar {
	return start(description, total, progressbar.OptionShowBytes(true), progressbar.OptionUseIECUnits(true))
}

// Items starts a bar that counts things, such as "keys".
func Items(description, things string, total int64) *Bar {
	return start(description, total, progressbar.OptionShowIts(), progressbar.OptionSetItsString(things))
}

func start(description string, total int64, options ...progressbar.Option) *Bar {
	if total <= 0 {
		total = Unknown
	}
	return &Bar{progressbar.NewOptions64(total, append(options,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionSetDescription(description),
		progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(20),
		progressbar.OptionShowTotalBytes(total != Unknown),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0), // it moves only when the work does
		progressbar.OptionClearOnFinish(),
	)...)}
}

// Add counts more work. Work beyond the total is not shown.
func (b *Bar) Add(n int) { _ = b.bar.Add(n) }

// Write counts bytes, and never fails.
func (b *Bar) Write(p []byte) (int, error) {
	b.Add(len(p))
	return len(p), nil
}

// Clear takes the bar off the screen until the next Add. Call it before printing
// a line, and at the end.
func (b *Bar) Clear() { _ = b.bar.Clear() }
