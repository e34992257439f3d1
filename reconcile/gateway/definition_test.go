package gateway

import (
	"regexp"
	"testing"
)

func TestGuardsSeeEveryString(t *testing.T) {
	pattern := regexp.MustCompile(`drop table|mode 777`)
	for arguments, want := range map[string]bool{
		``:                             false,
		`{"sql":"select 1","n":1e999}`: false,
		`{"a":"drop","b":"table"}`:     false,
		`{"drop table":true,"x":[],"mode 777":{}}`: false,
		`{"argv":["drop",{"a":"b"},null,"table"]}`: true,
		`{"a":["drop"],"b":["table"]}`:             false,
		`{"sql":`:                                  true,
		`"drop table"`:                             true,
		`{"sql":"\u0064rop\u0020table"}`:           true,
		`{"sql":"drop table","sql":"select 1"}`:    true,
		`{"x":[],"y":{},"SQL":"drop table"}`:       true,
		`{"a":[{"b":[["drop table"]]}]}`:           true,
		`{"argv":["drop","table"]}`:                true,
		`{"argv":["mode",777]}`:                    true,
		`{"batch":{"drop table":1}}`:               true,
	} {
		if got := anyString([]byte(arguments), pattern.Match); got != want {
			t.Errorf("%s: got %t", arguments, got)
		}
	}
}
