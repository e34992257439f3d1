package app

import (
	"fmt"

	"github.com/loadout/loadout/drivers/edit"
)

// The limits on what one Renderer gives. Items, workspaces and apps multiply,
// so limits on each of them do not bound it.
const (
	maxOutputs = 50_000
	maxFiles   = 150_000
	maxText    = 48 << 20
)

// totals counts what a Renderer has given. Notices count as text.
type totals struct{ files, text int }

// valueCost stands for what a value takes beside its own text: a line, with its indent and punctuation.
const valueCost = 32

func (t *totals) add(output Output) {
	t.files += len(output.Files)
	t.text += len(output.Slot.Path) + textOf(output.Value) + textOf(output.Apps)
	for _, file := range output.Files {
		t.text += len(file.Path)
	}
}

func textOf(value any) int {
	size := valueCost
	switch value := value.(type) {
	case string:
		size += len(value)
	case []string:
		for _, text := range value {
			size += valueCost + len(text)
		}
	case edit.Object:
		for _, field := range value {
			size += len(field.Key) + textOf(field.Value)
		}
	}
	return size
}

// Err is set once the outputs are past a limit. They are then incomplete, and must not be used.
func (r *Renderer) Err() error {
	if !r.full() {
		return nil
	}
	return fmt.Errorf("the manifest would write more than the limit of %d entries, %d files of skills or %d MB of text; "+
		"choose fewer items, apps or workspaces", maxOutputs, maxFiles, maxText>>20)
}

func (r *Renderer) full() bool {
	return len(r.Outputs) > maxOutputs || r.totals.files > maxFiles || r.totals.text > maxText
}
