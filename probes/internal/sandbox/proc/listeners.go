//go:build linux

package proc

import (
	"bufio"
	"cmp"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// table is one of the kernel's lists of sockets, and how to read a listener from a row of it.
type table[T cmp.Ordered] struct {
	files []string
	read  func(row []string) (address T, inode string, listens bool)
}

const (
	localAddress, state = 1, 3 // columns
	tcpListens          = "0A"
)

func portTable(protocol, listening string) table[int] {
	const inode = 9 // a column
	return table[int]{[]string{"net/" + protocol, "net/" + protocol + "6"}, func(row []string) (int, string, bool) {
		if len(row) <= inode || row[state] != listening {
			return 0, "", false
		}
		_, hex, _ := strings.Cut(row[localAddress], ":")
		port, _ := strconv.ParseUint(hex, 16, 16) // the kernel wrote it
		return int(port), row[inode], true
	}}
}

var unixTable = table[string]{[]string{"net/unix"}, func(row []string) (string, string, bool) {
	const flags, kind, inode, name = 3, 4, 6, 7 // columns
	const accepts, datagram = "00010000", "0002"
	if len(row) <= name {
		return "", "", false
	}
	return strings.Join(row[name:], " "), row[inode], row[flags] == accepts || row[kind] == datagram
}}

// ListeningPorts lists, in order, the TCP ports on which these processes have a listener.
// Those of others in the same network are left out.
func (p FS) ListeningPorts(pids []int) []int { return portTable("tcp", tcpListens).of(p, pids) }

// TCPListeners returns the port of each listener in a process's network, by what a descriptor's link to it reads.
func (p FS) TCPListeners(pid int) map[string]int {
	return portTable("tcp", tcpListens).listeners(p, pid)
}

// WaitingAt counts the connections to some ports, in a process's network, that have yet to be accepted or read.
func (p FS) WaitingAt(pid int, ports []int) (waiting int) {
	const established, queues, inode = "01", 4, 9
	open := portTable("tcp", established)
	for _, name := range open.files {
		for line := range strings.Lines(p.readAll(pid, name)) {
			row := strings.Fields(line)
			port, _, isOpen := open.read(row)
			if isOpen && slices.Contains(ports, port) && (row[inode] == "0" || !strings.HasSuffix(row[queues], ":00000000")) {
				waiting++
			}
		}
	}
	return waiting
}

func (p FS) readAll(pid int, name string) string {
	file := p.OpenFile(pid, name)
	if file == nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(file) // it may have ended
	return string(text)
}

// loopback matches 127.0.0.0/8, also mapped into IPv6, and ::1, as a little-endian kernel writes them.
var loopback = regexp.MustCompile(`^((0{16}FFFF0000)?\w{6}7F|0{24}01000000):`)

// OnLoopbackOnly reports whether a TCP port has a listener in a process's network, and none on any
// address but loopback.
func (p FS) OnLoopbackOnly(pid, port int) bool {
	tcp := portTable("tcp", tcpListens)
	hosts := table[string]{tcp.files, func(row []string) (string, string, bool) {
		if found, inode, listens := tcp.read(row); listens && found == port {
			return row[localAddress], inode, true
		}
		return "", "", false
	}}.listeners(p, pid)
	for _, host := range hosts {
		if !loopback.MatchString(host) {
			return false
		}
	}
	return len(hosts) > 0
}

// BoundUDPPorts is likewise for the UDP sockets that are not connected.
func (p FS) BoundUDPPorts(pids []int) []int { return portTable("udp", "07").of(p, pids) }

// UnixListeners is likewise for Unix sockets. The name of an abstract one begins with @.
func (p FS) UnixListeners(pids []int) []string { return unixTable.of(p, pids) }

// of takes the processes to be in one network.
func (t table[T]) of(p FS, pids []int) (addresses []T) {
	var byLink map[string]T
	for _, pid := range pids {
		if len(byLink) == 0 { // an earlier process may have ended
			byLink = t.listeners(p, pid)
		}
		folder := p.OpenFile(pid, "fd")
		if folder == nil {
			continue
		}
		descriptors, _ := folder.Readdirnames(0) // it may have ended
		_ = folder.Close()
		for _, fd := range descriptors {
			if address, listens := byLink[p.Link(pid, "fd/"+fd)]; listens {
				addresses = append(addresses, address)
			}
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// listeners returns all that are in a process's network, by what a descriptor's link reads.
func (t table[T]) listeners(p FS, pid int) map[string]T {
	addresses := map[string]T{}
	for _, name := range t.files {
		file := p.OpenFile(pid, name)
		if file == nil {
			continue
		}
		for lines := bufio.NewScanner(file); lines.Scan(); {
			row := strings.Fields(lines.Text())
			// Listeners come first. Under load the rest is long, and a signal waits for this.
			if strings.HasPrefix(name, "net/tcp") && len(row) > state && row[state] != "st" && row[state] != tcpListens {
				break
			}
			if address, inode, listens := t.read(row); listens {
				addresses["socket:["+inode+"]"] = address
			}
		}
		_ = file.Close()
	}
	return addresses
}

// HasSocket reports whether any of these processes has one open.
func (p FS) HasSocket(pids []int) bool {
	for _, pid := range pids {
		for _, fd := range p.numbers(strconv.Itoa(pid) + "/fd") {
			if strings.HasPrefix(p.Link(pid, "fd/"+strconv.Itoa(fd)), "socket:") {
				return true
			}
		}
	}
	return false
}
