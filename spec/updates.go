package spec

import (
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Auto is the largest update that is taken without being asked for.
type Auto string

// The choices.
const (
	AutoNone  Auto = "none"
	AutoPatch Auto = "patch"
	AutoMinor Auto = "minor"
)

// Updates is the updates block. The zero value schedules nothing.
type Updates struct {
	Every  time.Duration `json:"every"`
	Auto   Auto          `json:"auto"`
	MinAge time.Duration `json:"min_age,omitempty"`
	// Personal says that a user or local manifest sets Auto.
	Personal bool `json:"personal,omitempty"`
}

// updates reads the block. That of a local manifest overrides the attributes it sets.
func (d *decoder) updates(r *reader) {
	r.blocks("updates", 0, func(block *hclsyntax.Block, inner *reader) {
		key := "updates block " + strconv.FormatBool(d.personal)
		if first, ok := d.settings[key]; ok {
			r.Add(block.DefRange(), "Declared twice", "updates is already declared at %s. Keep one.", Line(first))
		}
		d.settings[key] = block.DefRange()
		u := &d.Updates
		if u.Every == 0 {
			u.Every, u.Auto = 24*time.Hour, AutoNone
		}
		inner.duration("every", &u.Every)
		if inner.has("every") && u.Every > 0 && u.Every < time.Minute {
			inner.reject("every", "Too often", "Each check asks every source. Write at least \"1m\".")
		}
		inner.duration("min_age", &u.MinAge)
		readChoice(inner, "auto", &u.Auto, AutoNone, AutoPatch, AutoMinor)
		u.Personal = inner.has("auto") && (d.personal || d.Role == User)
	})
}

// ParseDuration is time.ParseDuration with days at the start, as in 7d or 1d12h.
func ParseDuration(text string) (time.Duration, error) {
	days, rest, ok := strings.Cut(text, "d")
	if !ok {
		return time.ParseDuration(text)
	}
	if _, err := strconv.ParseFloat(days, 64); err != nil {
		return 0, err
	}
	return time.ParseDuration(strings.Repeat(days+"h", 24) + rest)
}
