package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// These are matched with errors.Is.
var (
	// ErrSignIn means that the user must log in.
	ErrSignIn = errors.New("the server asks for a sign-in")
	// ErrUndelivered marks a call that provably did not reach the server, so it
	// is safe to send again. After any other failure the outcome is unknown.
	ErrUndelivered = errors.New("the call did not reach the server")
	// ErrClosed is the cause of a connection that Close ended.
	ErrClosed = errors.New("the connection was closed")
	// ErrSessionGone means that an HTTP server has forgotten the session.
	ErrSessionGone = errors.New("the server no longer knows this session")
	// ErrStartTimeout means that the handshake outlasted Target.StartTimeout.
	ErrStartTimeout = errors.New("the server did not answer")
	// ErrTooLarge reports a message past MaxMessage.
	ErrTooLarge = errors.New("a message is over the limit of 64 MB")
	// ErrMalformed reports bytes that are not the JSON expected.
	ErrMalformed = errors.New("malformed JSON")
	// ErrAmbiguous reports a member that decoders would read in different ways.
	ErrAmbiguous = errors.New("a member is given twice, or in another letter case")
)

type undeliveredError struct{ error }

func (e undeliveredError) Unwrap() error        { return e.error }
func (e undeliveredError) Is(target error) bool { return target == ErrUndelivered }

// ExitError is the cause of a connection whose process ended.
type ExitError struct {
	Code   int    // -1 after a signal
	Status string // "exit status 3", "signal: killed"
}

func (e *ExitError) Error() string { return "the server exited (" + e.Status + ")" }

// StatusError is an HTTP failure that carries no JSON-RPC error.
type StatusError struct{ Code int }

func (e *StatusError) Error() string {
	return fmt.Sprintf("the server answered HTTP %d %s", e.Code, http.StatusText(e.Code))
}

// The JSON-RPC error codes.
const (
	CodeParse              = -32700
	CodeInvalidRequest     = -32600
	CodeMethodNotFound     = -32601
	CodeInvalidParams      = -32602
	CodeInternal           = -32603
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022
)

// Error is a JSON-RPC error. Its text is the server's own.
type Error struct {
	Code    int64           `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// HasCode reports whether err is a JSON-RPC error with this code.
func HasCode(err error, code int64) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == code
}

func (e *Error) Error() string { return fmt.Sprintf("%s (error %d)", e.Message, e.Code) }
