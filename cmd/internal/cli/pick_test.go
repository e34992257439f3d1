package cli

import (
	"fmt"
	"testing"
)

func TestChoices(t *testing.T) {
	wants := map[string]string{"2": "[1]", "4, 1-2 2": "[0 1 3]", "ALL": "[0 1 2 3]", "": "[]", "none": "[]"}
	for reply, want := range wants {
		if got, err := choices(reply, 4); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%q gave %v, %v", reply, got, err)
		}
	}
	for _, reply := range []string{"0", "5", "3-2", "1-", "-1", "pdf"} {
		if got, err := choices(reply, 4); err == nil {
			t.Errorf("%q gave %v", reply, got)
		}
	}
}
