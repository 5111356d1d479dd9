package plan

import (
	"fmt"
	"strings"
	"testing"
)

func TestATrailHoldsTheObjectsThatItsTextNames(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n"
	var items []string
	for i := range 20000 {
		items = append(items, fmt.Sprintf(`{"kind":"ConfigMap","metadata":{"name":"item%dx"}}`, i))
	}
	for name, c := range map[string]struct {
		text       string
		holds, not string
	}{
		"a plain name":           {head + "  name: shop\ndata:\n  name: cart\n", "shop", "cart"},
		"a name on its own line": {head + "  name:\n    shop\n", "shop", "cart"},
		"a name with an anchor":  {head + "  name: &app shop\n", "shop", "cart"},
		"an alias":               {"x: &app shop\ny: &other cart\n" + head + "  name: *app\n", "shop", "cart"},
		"an alias of no anchor":  {head + "  name: *app\n", "shop", ""},
		"a name that goes on":    {head + "  name: shop-${env}\n", "shop-prod", "cart-prod"},
		"a list on one line":     {`{"apiVersion":"v1","kind":"List","items":[` + strings.Join(items, ",") + "]}", "item19999x", "cart"},
	} {
		found := trails{trailIn([]byte(c.text))}
		if !found.mayHold("ConfigMap", c.holds) {
			t.Errorf("%s: does not hold %s", name, c.holds)
		}
		if c.not != "" && found.mayHold("ConfigMap", c.not) {
			t.Errorf("%s: holds %s", name, c.not)
		}
	}
}
