package servers

import (
	"os/exec"
	"runtime"
	"syscall"
)

// Process is a child that cannot outlive this process.
type Process struct {
	*exec.Cmd
	// Done is closed once the child has ended and ProcessState is set.
	Done <-chan struct{}
}

// Spawn starts cmd, which gets the given signal when this process ends.
func Spawn(cmd *exec.Cmd, last syscall.Signal) (*Process, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = last
	started, done := make(chan error), make(chan struct{})
	go func() {
		// The kernel sends that signal when the starting thread ends, so keep the thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(done)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // ProcessState tells how it ended
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return &Process{cmd, done}, nil
}

// Running reports whether the child has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.Done:
		return false
	default:
		return true
	}
}

// End sends the signal, unless the child has ended, and waits for its end.
func (p *Process) End(signal syscall.Signal) {
	_ = p.Process.Signal(signal) // fails only if it has ended
	<-p.Done
}
