package kustomize

import (
	"strings"
	"testing"

	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/render/gitops/gitopstest"
)

const definition = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: brokers.example.com
spec:
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          properties:
            size: {type: integer}
            tolerations: {type: array}
`

func TestASchemaIsShortenedOnlyWhereThatChangesNothing(t *testing.T) {
	const schema = "/spec/versions/0/schema/openAPIV3Schema"
	for _, test := range []struct{ name, resource, patch, want string }{
		{"what leads to tolerations stays", definition, "", `app/crd.yaml {"versions":[{"name":"v1","schema":{"openAPIV3Schema":{"properties":{"tolerations":{"type":"array"}}}}}]}`},
		{"a patch finds its place in it", definition, "- {op: replace, path: " + schema + "/properties/size/type, value: string}", `"size":{"type":"string"}`},
		{"a patch that misses still fails", definition, "- {op: test, path: " + schema + "/properties/size/type, value: string}", "broken: "},
		{"so does a repeated key", definition + "            size: {}\n", "", "broken: "},
		{"a key that is a number", definition + "            pages: {default: {404: gone}}\n", "", "broken: "},
		{"a number that is not finite", definition + "            share: {maximum: .inf}\n", "", "broken: "},
		{"and text that is not YAML", strings.Replace(definition, "{type: integer}", "{type: integer", 1), "", "malformed: app/crd.yaml"},
	} {
		files := "-- app/crd.yaml --\n" + test.resource + "-- app/kustomization.yaml --\nresources: [crd.yaml]\n"
		if test.patch != "" {
			files += "patches: [{target: {kind: CustomResourceDefinition}, patch: '" + test.patch + "'}]\n"
		}
		out, err := new(Build).Render(render.Env{FS: gitopstest.Tree(files)}, render.Source{Path: "app"})
		if got := describe(out.Objects, err); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %s", test.name, got)
		}
	}
}
