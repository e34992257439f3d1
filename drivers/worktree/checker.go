package worktree

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os/exec"
	"strings"
	"time"
)

// checkerIdle is how long a git process waits for the next question before it is ended.
const checkerIdle = 100 * time.Millisecond

// checker is one git check-ignore process, which answers any number of questions.
type checker struct {
	command *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	errors  bytes.Buffer
	idle    *time.Timer
}

// check gives the rule that decides whether git ignores a name, and the file that
// holds the rule. Both are empty where no rule matches. The caller holds t.mu.
func (t *Tree) check(name string) (source, pattern string, err error) {
	if t.checker == nil {
		if t.checker, err = t.startChecker(); err != nil {
			return "", "", err
		}
	}
	c := t.checker
	c.idle.Reset(checkerIdle)
	// The ./ keeps git from reading a leading colon as an instruction.
	_, err = io.WriteString(c.in, "./"+name+"\x00")
	var fields [4]string // The source, the line number, the pattern and the name.
	for i := 0; i < len(fields) && err == nil; i++ {
		fields[i], err = c.out.ReadString(0)
	}
	if err != nil {
		t.stopChecker()
		return "", "", errors.New(strings.TrimSpace("git check-ignore failed: " + c.errors.String()))
	}
	return strings.TrimSuffix(fields[0], "\x00"), strings.TrimSuffix(fields[2], "\x00"), nil
}

func (t *Tree) startChecker() (c *checker, err error) {
	c = &checker{}
	if c.command, err = t.git("check-ignore", "--no-index", "--verbose", "--non-matching", "--stdin", "-z"); err != nil {
		return nil, err
	}
	if c.in, err = c.command.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := c.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.out, c.command.Stderr = bufio.NewReader(out), &c.errors
	if err := c.command.Start(); err != nil {
		return nil, err
	}
	c.idle = time.AfterFunc(checkerIdle, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.stopChecker()
	})
	return c, nil
}

func (t *Tree) stopChecker() {
	if t.checker != nil {
		_ = t.checker.in.Close()
		_ = t.checker.command.Wait() // It exits 1 where nothing was ignored.
		t.checker = nil
	}
}
