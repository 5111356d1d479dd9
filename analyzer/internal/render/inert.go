package render

import (
	"path"
	"slices"
	"strings"
)

var inertExtensions = strings.Fields(`.md .mdx .rst .adoc .png .jpg .jpeg .gif .svg .webp .ico .pdf .html .css .scss .ipynb
	.go .sum .mod .py .rb .rs .java .kt .c .h .cc .cpp .cs .js .jsx .mjs .ts .tsx .php .sql .proto`)

// IsInert reports whether a file's name is that of prose, a picture or a program, which only an AnyFileReader reads.
func IsInert(file string) bool {
	return slices.Contains(inertExtensions, strings.ToLower(path.Ext(file)))
}
