package history

import (
	"fmt"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// A Violation is a proof that a history breaks a promise.
type Violation struct {
	Reason string
	Ops    []Op // that show it

	// If Porcupine found it:
	Model  *porcupine.Model
	Search porcupine.LinearizationInfo
}

// Violated returns a Violation that ops show.
func Violated(reason string, ops ...Op) *Violation { return &Violation{Reason: reason, Ops: ops} }

func (v *Violation) String() string {
	text := v.Reason
	for _, op := range v.Ops {
		text += fmt.Sprintf("\n%.300s", op)
	}
	return text
}

// Draw writes a page that shows the violation on a time line: Porcupine's
// search if there was one, else the commands of the history around it.
func (v *Violation) Draw(path string, all []Op, events []Event) error {
	const margin = 100 * time.Millisecond
	model, search := v.Model, v.Search
	var notes []porcupine.Annotation
	if model == nil {
		model = &porcupine.Model{Step: func(state, _, _ any) (bool, any) { return true, state }} // required, and never used
		for _, op := range all {
			if slices.ContainsFunc(v.Ops, func(cited Op) bool { return (op.Return - cited.Return).Abs() < margin }) {
				notes = append(notes, annotate(op, "", ""))
			}
		}
	}
	for _, op := range v.Ops {
		notes = append(notes, annotate(op, "Violation", "#f99"))
	}
	for _, event := range events {
		notes = append(notes, porcupine.Annotation{Tag: "Faults", Start: int64(event.At), Description: event.Text})
	}
	search.AddAnnotations(notes)
	return porcupine.VisualizePath(*model, search, path)
}

func annotate(op Op, tag, colour string) porcupine.Annotation {
	return porcupine.Annotation{
		ClientId: op.Client, Tag: tag, Start: int64(op.Call), End: int64(op.Return),
		Description: fmt.Sprintf("%.80s", op.Summary()), Details: op.String(), BackgroundColor: colour,
	}
}
