package web

import (
	"fmt"
	"html/template"
	"strconv"
)

// HTML draws one row. A list may have thousands, and the template engine takes
// longer over them than working out their status does.
func (r row) HTML() template.HTML {
	text := template.HTMLEscapeString
	var class, badge, control string
	if r.Selected {
		class = " selected"
	}
	if r.Switch && !r.On {
		class += " off"
	}
	if r.Badge != "" {
		badge = fmt.Sprintf(`<span class="badge %s">%s</span>`, text(r.Tone), text(r.Badge))
	}
	words := fmt.Sprintf(`<span class="name">%s <span class="kind">%s</span></span><span class="about">%s</span>`, text(r.Name), text(r.Kind), text(r.About))
	if r.Switch {
		words = fmt.Sprintf(`<a class="words" id="open-%s" href="%s">%s</a>`, text(string(r.Address)), text(r.URL), words)
		control = fmt.Sprintf(`<button class="switch" id="switch-%s" role="switch" aria-checked="%t" aria-label="%[1]s" name="item" value="%[1]s" formaction="switch?on=%[3]s"></button>`,
			text(string(r.Address)), r.On, strconv.FormatBool(!r.On))
	} else {
		words = `<span class="words">` + words + `</span>`
	}
	return template.HTML(fmt.Sprintf(`<li class="row%s"><span class="icon %s" aria-hidden="true">%s</span>%s%s%s</li>`,
		class, text(r.Kind), text(fmt.Sprintf("%.1s", r.Name)), words, badge, control))
}
