package local

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Probe is a running probe: read its replies, write its requests.
type Probe struct {
	io.Reader
	io.WriteCloser
	cmd    *exec.Cmd
	stderr bytes.Buffer
}

// Start runs the probe from memory, so that there is no file to leave behind.
func Start(binary []byte) (*Probe, error) {
	fd, err := unix.MemfdCreate("racewindow-probe", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("load the probe: %w", err)
	}
	program := os.NewFile(uintptr(fd), "racewindow-probe")
	defer program.Close()
	if _, err := program.Write(binary); err != nil {
		return nil, fmt.Errorf("load the probe: %w", err)
	}
	p := &Probe{cmd: &exec.Cmd{Path: "/proc/self/fd/3", Args: []string{"racewindow-probe"}, Env: []string{}, Dir: "/", ExtraFiles: []*os.File{program}}}
	// The caller keeps its own ids, so the namespace's capabilities must be
	// made ambient to outlast the exec.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}},
		AmbientCaps: []uintptr{
			unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SYS_PTRACE, unix.CAP_SYS_CHROOT, unix.CAP_SETPCAP,
			unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_KILL, unix.CAP_MKNOD, unix.CAP_NET_RAW,
			unix.CAP_NET_BIND_SERVICE,
		},
		Setsid: true, // out of reach of the terminal's Ctrl-C
	}
	p.cmd.Stderr = &p.stderr
	var inErr, outErr error
	p.WriteCloser, inErr = p.cmd.StdinPipe()
	p.Reader, outErr = p.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	return p, nil
}

// Close ends the probe, and with it every trial.
func (p *Probe) Close() error {
	err := p.WriteCloser.Close()
	_ = p.cmd.Process.Kill() // it may have seen the end of its input first
	_ = p.cmd.Wait()
	return err
}

// Stderr returns the probe's last words, after Close.
func (p *Probe) Stderr() string { return p.stderr.String() }

// Remedy names the setting that forbids user namespaces here, and the way out.
func Remedy() string {
	for _, setting := range []struct {
		name           string
		forbids, allow int
	}{
		{"kernel.apparmor_restrict_unprivileged_userns", 1, 0}, {"kernel.unprivileged_userns_clone", 0, 1}, {"user.max_user_namespaces", 0, 15000},
	} {
		value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(setting.name, ".", "/")) // not every kernel has each
		if strings.TrimSpace(string(value)) == strconv.Itoa(setting.forbids) {
			return fmt.Sprintf("The kernel forbids unprivileged user namespaces. "+
				"Use --runtime docker, or run: sudo sysctl -w %s=%d", setting.name, setting.allow)
		}
	}
	return "The local runtime needs Linux 5.12 and unprivileged user namespaces, " +
		"which a container or a security policy may forbid. Use --runtime docker."
}

// Kernel returns this machine's kernel release.
func Kernel() string {
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease") // without it, no engine is taken for local
	return strings.TrimSpace(string(release))
}
