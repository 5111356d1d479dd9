package kustomize

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/tolerable/tolerable/analyzer/internal/render/gitops"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
)

// mount is where the library sees the repository. Below the root, a path with too many ".." leads nowhere.
const mount = "/repository"

// files is the repository as the library sees it: read-only, with prepared kustomizations in place of the real ones.
type files struct {
	repository fs.FS
	written    map[string][]byte
	// read are the repository's files that the library asked for, in order.
	read []string
	// roles say what each file is listed for. One that is listed for several has the last of them in order.
	roles map[string]role
	// marking is set while resource files are given with marks, and marked are the files that those stand for.
	marking bool
	marked  []string
	// substituting is set where variables are filled in after the build.
	substituting bool
}

func inRepository(name string) (string, bool) {
	name = path.Clean(filepath.ToSlash(name))
	if name == mount {
		return ".", true
	}
	return strings.CutPrefix(name, mount+"/")
}

func (f *files) ReadFile(name string) ([]byte, error) {
	name, inside := inRepository(name)
	if data, written := f.written[name]; inside && written {
		return data, nil
	}
	if !inside || IsFile(path.Base(name)) {
		return nil, fs.ErrNotExist
	}
	data, err := fs.ReadFile(f.repository, name)
	if err != nil {
		return data, err
	}
	if isYAML(name) {
		f.read, data = append(f.read, name), doc.Text(data)
	}
	if r, listed := f.roles[name]; f.marking && listed && r == resource {
		data = withMarks(withShortSchemas(data, f.substituting), f.mark(name))
	}
	return data, nil
}

func isYAML(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".yaml" || extension == ".yml" || extension == ".json"
}

func (f *files) IsDir(name string) bool {
	name, inside := inRepository(name)
	_, prepared := f.written[path.Join(name, fileNames[0])]
	return inside && (prepared || gitops.IsDir(f.repository, name))
}

func (f *files) Exists(name string) bool {
	relative, inside := inRepository(name)
	_, written := f.written[relative]
	return inside && (written || f.IsDir(name) || gitops.IsFile(f.repository, relative))
}

func (f *files) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	switch name = filepath.Clean(name); {
	case f.IsDir(name):
		return filesys.ConfirmedDir(name), "", nil
	case f.Exists(name):
		return filesys.ConfirmedDir(filepath.Dir(name)), filepath.Base(name), nil
	}
	return "", "", fs.ErrNotExist
}

// A build calls none of the rest.

func (*files) Create(string) (filesys.File, error)  { return nil, errors.ErrUnsupported }
func (*files) Open(string) (filesys.File, error)    { return nil, errors.ErrUnsupported }
func (*files) Mkdir(string) error                   { return errors.ErrUnsupported }
func (*files) MkdirAll(string) error                { return errors.ErrUnsupported }
func (*files) RemoveAll(string) error               { return errors.ErrUnsupported }
func (*files) ReadDir(string) ([]string, error)     { return nil, errors.ErrUnsupported }
func (*files) Glob(string) ([]string, error)        { return nil, errors.ErrUnsupported }
func (*files) WriteFile(string, []byte) error       { return errors.ErrUnsupported }
func (*files) Walk(string, filepath.WalkFunc) error { return errors.ErrUnsupported }
