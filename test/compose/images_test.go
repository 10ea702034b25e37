//go:build docker

package compose

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"holdfast/test/harness"
)

// An imageWriter takes the files of an image. It keeps its first error.
type imageWriter struct {
	archive *tar.Writer
	err     error
}

// importImage makes an image of one layer. The project's label marks it, and
// whatever is built on it, for removal.
func (p *project) importImage(name string, env []string, fill func(*imageWriter)) string {
	p.t.Helper()
	image := p.name + "-" + name
	cmd := exec.Command("docker", "import", "--change", "LABEL "+p.label())
	for _, variable := range env {
		cmd.Args = append(cmd.Args, "--change", "ENV "+variable)
	}
	cmd.Args = append(cmd.Args, "-", image)

	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		files := &imageWriter{archive: tar.NewWriter(writer)}
		files.err = files.archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777})
		fill(files)
		writer.CloseWithError(errors.Join(files.err, files.archive.Close()))
	}()
	cmd.Stdin = reader
	p.output(cmd)
	return image
}

func (w *imageWriter) addFile(from, to string) {
	if w.err != nil {
		return
	}
	var content []byte
	if content, w.err = os.ReadFile(from); w.err != nil {
		return
	}
	if w.err = w.archive.WriteHeader(&tar.Header{Name: strings.TrimPrefix(to, "/"), Mode: 0o755, Size: int64(len(content))}); w.err == nil {
		_, w.err = w.archive.Write(content)
	}
}

// addTree leaves out what no build reads.
func (w *imageWriter) addTree(from, to string) {
	err := fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || path == "cmd"):
			return fs.SkipDir
		case !entry.IsDir() && !strings.HasSuffix(path, "_test.go") && !strings.HasSuffix(path, ".syso"):
			w.addFile(filepath.Join(from, path), filepath.Join(to, path))
		}
		return nil
	})
	w.err = errors.Join(w.err, err)
}

// addBuildCache copies the entries of Go's cache that hold these compiled
// packages. Without them, the image takes minutes longer to build.
func (w *imageWriter) addBuildCache(from, to string, packages []string) {
	actions, err := fs.Glob(os.DirFS(from), "*/*-a")
	w.err = errors.Join(w.err, err)
	for _, action := range actions {
		// An entry reads "v1 ACTION OUTPUT SIZE TIME". Another build may have just removed it.
		entry, _ := os.ReadFile(filepath.Join(from, action))
		fields := strings.Fields(string(entry))
		if len(fields) < 3 {
			continue
		}
		if output := filepath.Join(fields[2][:2], fields[2]+"-d"); slices.Contains(packages, filepath.Join(from, output)) {
			w.addFile(filepath.Join(from, action), filepath.Join(to, action))
			w.addFile(filepath.Join(from, output), filepath.Join(to, output))
		}
	}
}

// builderImage stands in for golang. It has the installed Go, a module proxy on
// its disk with just the modules of go.mod, and what "make build" has compiled.
func (p *project) builderImage() string {
	p.t.Helper()
	goTool := func(env []string, args ...string) string {
		cmd := exec.Command("go", args...)
		cmd.Dir, cmd.Env = harness.Root(p.t), append(os.Environ(), env...)
		return p.output(cmd)
	}
	goRoot, modules := goTool(nil, "env", "GOROOT"), p.t.TempDir()
	goTool(nil, "mod", "download")
	installed := "file://" + filepath.Join(goTool(nil, "env", "GOMODCACHE"), "cache", "download")
	goTool([]string{"GOMODCACHE=" + modules, "GOPROXY=" + installed, "GOFLAGS=-modcacherw", "GOTOOLCHAIN=local"}, "mod", "download")

	cache := goTool(nil, "env", "GOCACHE")
	compiled := goTool([]string{"CGO_ENABLED=0"}, "list", "-trimpath", "-deps", "-export", "-f", "{{.Export}}", "./cmd/holdfast")

	env := []string{"PATH=/go/bin", "HOME=/tmp", "GOCACHE=/cache", "GOPROXY=file:///modules", "GOTOOLCHAIN=local"}
	return p.importImage("builder", env, func(w *imageWriter) {
		for _, file := range []string{"VERSION", "go.env", "bin/go"} {
			w.addFile(filepath.Join(goRoot, file), "/go/"+file)
		}
		for _, tree := range []string{"pkg/tool", "pkg/include", "src"} {
			w.addTree(filepath.Join(goRoot, tree), "/go/"+tree)
		}
		w.addTree(filepath.Join(modules, "cache", "download"), "/modules")
		w.addBuildCache(cache, "/cache", strings.Split(compiled, "\n"))
	})
}

// clientImage has the installed redis-cli and its libraries, and the app.
func (p *project) clientImage(app string) string {
	p.t.Helper()
	cli, err := exec.LookPath("redis-cli")
	if err != nil {
		p.t.Fatal(err)
	}
	libraries := regexp.MustCompile(`/\S+`).FindAllString(p.output(exec.Command("ldd", cli)), -1)
	return p.importImage("client", []string{"PATH=/usr/bin"}, func(w *imageWriter) {
		w.addFile(cli, "/usr/bin/redis-cli")
		w.addFile(app, "/usr/bin/app")
		for _, library := range libraries {
			w.addFile(library, library)
		}
	})
}
