package app

import (
	"strings"
	"unicode"

	"github.com/loadout/loadout/spec"
)

const (
	claudeArguments = "$ARGUMENTS"
	geminiArguments = "{{args}}"
	// Apps with no placeholder put the arguments after the text.
	plainArguments = "(the text given with this command)"
)

// These patterns match syntax that apps act on. A space between the two groups of a match makes it plain text.
const (
	claudePlaceholder = `(\$)(ARGUMENTS|\d)`
	geminiPlaceholder = `(\{\{)(args\}\})`
	backtickShell     = "(!)(`)"
	fencedShell       = "(``)(!)"
	atFile            = `(\B@)(\S)`
	geminiInjection   = `([!@])(\{)`
	geminiInput       = `(\$)(\{\w+\})`
	vscodeVariable    = `(\$)(\{(?:input:|file|selection|selectedText|workspaceFolder))`
	vscodeFile        = `(#)(file:)`
	codexPlaceholder  = `(\$)([A-Z][A-Z0-9_]*)`
)

const numberedArgument = `\$(\d|ARGUMENTS\[)`

// defuse keeps text from meaning something to the app that it did not in its source.
func (f *promptFile) defuse(text, syntax string) string {
	if found := pattern(syntax).FindString(text); found != "" {
		f.lose("a space is put into text such as %q, which the app would otherwise act on", found)
		return pattern(syntax).ReplaceAllString(text, "$1 $2")
	}
	return text
}

// commandText puts a command's text into the style's syntax.
func (f *promptFile) commandText() string {
	if f.Prompt.Gemini && f.style == spec.PromptGemini || !f.Prompt.Gemini && f.style == spec.PromptClaude {
		return f.Text
	}
	if !f.Prompt.Gemini && pattern(numberedArgument).MatchString(f.Text) {
		f.lose("numbered arguments such as $1 are not translated")
	}
	// Plain text is gathered up to the next inline command or file, since syntax can form across spans.
	var done, pending strings.Builder
	for _, span := range f.Prompt.Spans {
		switch live := f.live(span); {
		case span.Role == spec.SpanText:
			pending.WriteString(span.Written)
		case live != "":
			before := f.literal(pending.String())
			// Claude Code and opencode act only on what follows a space.
			touches := done.Len()+len(before) > 0 && strings.TrimRightFunc(before, unicode.IsSpace) == before
			if touches && f.style != spec.PromptGemini {
				before += " "
			}
			done.WriteString(before + live)
			pending.Reset()
		case span.Role == spec.SpanShell:
			f.lose("an inline command is not run; the text names it instead")
			pending.WriteString("(the output of `" + span.Inner + "`)")
		default:
			f.lose("an inline file is not included; the text names it instead")
			pending.WriteString("(the file `" + span.Inner + "`)")
		}
	}
	return done.String() + f.literal(pending.String())
}

// live spells an inline command or file in the style, or gives "" where the
// app cannot do the very same.
func (f *promptFile) live(span spec.Span) string {
	inner := span.Inner
	switch {
	case inner == "":
	case f.style == spec.PromptGemini:
		hasGeminiSyntax := strings.Contains(inner, "@{") || strings.Contains(inner, geminiArguments)
		if balanced(inner) && !hasGeminiSyntax && !pattern(numberedArgument).MatchString(inner) {
			return "!{" + strings.ReplaceAll(inner, claudeArguments, geminiArguments) + "}"
		}
	case f.style != spec.PromptClaude && f.style != spec.PromptOpencode, strings.Contains(inner, "`"):
	case f.Prompt.Gemini && (strings.Contains(inner, "{args}") || pattern(claudePlaceholder).MatchString(inner)):
		// Gemini quotes the arguments for the shell, and these apps do not.
	case span.Role == spec.SpanShell:
		if f.style == spec.PromptOpencode {
			f.lose("inline commands run without asking")
		}
		return "!`" + inner + "`"
	case !strings.ContainsFunc(inner, unicode.IsSpace) && !strings.HasSuffix(inner, "!"):
		return "@" + inner + " "
	}
	return ""
}

func balanced(text string) bool {
	depth := 0
	for _, c := range text {
		switch c {
		case '{':
			depth++
		case '}':
			depth--
			if depth < 0 {
				return false
			}
		}
	}
	return depth == 0
}

// literal translates the placeholder in text, and leaves nothing else in it
// that the app would act on.
func (f *promptFile) literal(text string) string {
	placeholder := claudeArguments
	if f.Prompt.Gemini {
		placeholder = geminiArguments
	}
	switch f.style {
	case spec.PromptGemini:
		text = strings.ReplaceAll(f.defuse(text, geminiPlaceholder), placeholder, geminiArguments)
		return f.defuse(text, geminiInjection)
	case spec.PromptClaude, spec.PromptOpencode:
		if f.Prompt.Gemini {
			text = f.defuse(f.defuse(f.defuse(text, claudePlaceholder), atFile), fencedShell)
		}
		// opencode runs one even at the end of a word.
		return f.defuse(strings.ReplaceAll(text, placeholder, claudeArguments), backtickShell)
	case spec.PromptCodex:
		if f.Prompt.Gemini {
			text = f.defuse(text, claudePlaceholder)
		}
		parts := strings.Split(text, placeholder)
		for i, part := range parts {
			parts[i] = f.defuse(part, codexPlaceholder)
		}
		return strings.Join(parts, claudeArguments)
	case spec.PromptVSCode:
		return strings.ReplaceAll(f.defuse(f.defuse(text, vscodeVariable), vscodeFile), placeholder, "${input:arguments}")
	default:
		return strings.ReplaceAll(text, placeholder, plainArguments)
	}
}
