package coordination

import (
	"testing"

	"holdfast/test/conformance/target"
	"holdfast/test/conformance/transcript"
	"holdfast/test/runbooks/page"
)

// Each section of the page runs against an empty store, on a virtual clock.
func TestRecipes(t *testing.T) {
	t.Parallel()
	const path = "docs/recipes.md"
	sections := page.Read(t, path)[1:]
	if len(sections) == 0 {
		t.Fatalf("%s has no sections", path)
	}
	for _, section := range sections {
		t.Run(section.Title, func(t *testing.T) {
			recipe, err := transcript.Parse(path, section.Code("text"))
			if err != nil {
				t.Fatal(err)
			}
			recipe.Run(t, target.Twin)
		})
	}
}
