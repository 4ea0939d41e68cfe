//go:build linux

package proc

import (
	"bufio"
	"slices"
	"strconv"
	"strings"
)

// ListeningPorts lists, in order, the TCP ports on which these processes have a listener.
// Those of others in the same network are left out.
func (p FS) ListeningPorts(pids []int) (ports []int) {
	for _, pid := range pids {
		byInode := p.listeners(pid)
		folder := p.OpenFile(pid, "fd")
		if folder == nil {
			continue
		}
		descriptors, _ := folder.Readdirnames(0) // it may have ended
		_ = folder.Close()
		for _, fd := range descriptors {
			if port, listens := byInode[p.Link(pid, "fd/"+fd)]; listens {
				ports = append(ports, port)
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// listeners returns the ports of all that are in a process's network, by what a descriptor's link reads.
func (p FS) listeners(pid int) map[string]int {
	const (
		localAddress, state, inode = 1, 3, 9 // columns
		listening                  = "0A"
	)
	ports := map[string]int{}
	for _, name := range []string{"net/tcp", "net/tcp6"} {
		table := p.OpenFile(pid, name)
		if table == nil {
			continue
		}
		for lines := bufio.NewScanner(table); lines.Scan(); {
			if row := strings.Fields(lines.Text()); len(row) > inode && row[state] == listening {
				_, hex, _ := strings.Cut(row[localAddress], ":")
				port, _ := strconv.ParseUint(hex, 16, 16) // the kernel wrote it
				ports["socket:["+row[inode]+"]"] = int(port)
			}
		}
		_ = table.Close()
	}
	return ports
}
