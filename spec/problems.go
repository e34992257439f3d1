package spec

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
)

// Problems is the faults found in a set of HCL files, with the files' text so
// that each can be shown with an excerpt.
type Problems struct {
	Diagnostics hcl.Diagnostics
	// Sources holds each file by the name that its diagnostics use.
	Sources map[string][]byte
	// faults counts the calls of Add, also those past maxFaults.
	faults int
}

// maxFaults is the most faults that are kept. A file may have one in every word.
const maxFaults = 100

// Add records a fault at a place.
func (p *Problems) Add(at hcl.Range, summary, detail string, args ...any) {
	p.faults++
	if len(p.Diagnostics) >= maxFaults {
		return
	}
	p.Diagnostics = append(p.Diagnostics, &hcl.Diagnostic{
		Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...), Subject: &at,
	})
}

// Err returns p, in file order, or nil where it holds no fault.
func (p *Problems) Err() error {
	if len(p.Diagnostics) == 0 {
		return nil
	}
	slices.SortStableFunc(p.Diagnostics, func(a, b *hcl.Diagnostic) int {
		if a.Subject == nil || b.Subject == nil {
			return 0
		}
		return cmp.Or(cmp.Compare(a.Subject.Filename, b.Subject.Filename), a.Subject.Start.Byte-b.Subject.Start.Byte)
	})
	return p
}

func (p *Problems) Error() string {
	return join(p.Diagnostics, func(d *hcl.Diagnostic) string {
		text := d.Summary + ". " + d.Detail
		if d.Subject == nil {
			return text
		}
		return Line(*d.Subject) + ": " + text
	}, "\n")
}

// startOf is the place of a fault that concerns a whole file.
func startOf(file string) hcl.Range {
	return hcl.Range{Filename: file, Start: hcl.InitialPos, End: hcl.InitialPos}
}

// Line writes a place as FILE:LINE.
func Line(at hcl.Range) string { return fmt.Sprintf("%s:%d", at.Filename, at.Start.Line) }
