//go:build linux

package isolate

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/wire"
)

// A program with an address of its own has a network namespace, and a veth pair from there to a
// bridge in the sandbox's own. Nothing leads out of the sandbox.

const (
	// NameServer is where Docker's containers find theirs.
	NameServer = "127.0.0.11"

	bridge = "bridge"
	uplink = "eth0"
	// The two ends of a pair must differ in their numbers, or the kernel takes a second to
	// notice that it is up. In a program's network, that of the uplink is 2.
	firstPortNumber = 10
	linkWait        = 5 * time.Second
)

// Network is a further network namespace in a sandbox.
type Network struct {
	Address   netip.Addr
	namespace int
}

// Network returns the newest with that address. It is nil for the zero address, which stands for
// the sandbox's own.
func (s *Sandbox) Network(address netip.Addr) *Network {
	for _, network := range slices.Backward(s.networks) {
		if network.Address == address {
			return network
		}
	}
	return nil
}

// GoIn is [Sandbox.Go] for a thread in one of the sandbox's networks.
func (s *Sandbox) GoIn(network *Network, body func()) {
	s.Go(func() {
		if network != nil {
			if err := unix.Setns(network.namespace, unix.CLONE_NEWNET); err != nil {
				panic(fmt.Errorf("enter the network of %v: %w", network.Address, err)) // as in Go
			}
		}
		body()
	})
}

// InNetwork calls body on the calling thread, which is in the sandbox, while that is in a network.
// The sockets that it makes stay there.
func (s *Sandbox) InNetwork(network *Network, body func() error) error {
	if network == nil {
		return body()
	}
	if err := unix.Setns(network.namespace, unix.CLONE_NEWNET); err != nil {
		return err
	}
	return errors.Join(body(), s.returnToOwnNetwork())
}

func (s *Sandbox) returnToOwnNetwork() error {
	return unix.Setns(s.namespaces[len(s.namespaces)-1], unix.CLONE_NEWNET)
}

// Connect makes a network for each address. They must lie in one /24, whose first address is then
// the sandbox's own. It is for the sandbox's first thread, in a sandbox that does not share the probe's network.
// If it is called again, the networks from before are cut off, and new ones take their place.
func (s *Sandbox) Connect(addresses []netip.Addr) error {
	if err := s.tuneNetwork(); err != nil || len(addresses) == 0 {
		return err
	}
	own := netip.PrefixFrom(addresses[0], 24).Masked().Addr().Next()
	const bridgeNumber = firstPortNumber - 1
	if len(s.networks) > 0 {
		if err := removeLink(bridgeNumber); err != nil {
			return fmt.Errorf("remove the programs' bridge: %w", err)
		}
	}
	if err := addLink(bridgeLink(bridge, bridgeNumber)); err != nil {
		return fmt.Errorf("make a bridge for the programs (the kernel needs its module): %w", err)
	}
	var ports []string
	for _, address := range addresses {
		i := len(s.networks)
		network, err := s.newNetwork(address)
		if err != nil {
			return err
		}
		port := fmt.Sprint("port", i)
		ports = append(ports, port)
		if err := addLink(pairLink(port, firstPortNumber+i, bridgeNumber, network.namespace)); err != nil {
			return fmt.Errorf("make a veth pair for a program (the kernel needs its module): %w", err)
		}
		if err := s.InNetwork(network, func() error { return errors.Join(raise(uplink, address), awaitLinks(uplink)) }); err != nil {
			return fmt.Errorf("give a program its address: %w", err)
		}
	}
	// A bridge that is raised before its ports can take a second to notice them.
	return errors.Join(awaitLinks(ports...), raise(bridge, own))
}

// MakePod gives the sandbox's own network the address of a pod, and so each replica's. It is for the
// first thread, before any program starts.
func (s *Sandbox) MakePod() error {
	s.isPod = true
	for _, network := range slices.Concat([]*Network{nil}, s.networks) {
		if err := s.InNetwork(network, func() error { return raise("lo:pod", wire.PodAddress) }); err != nil {
			return fmt.Errorf("give the pod its address: %w", err)
		}
	}
	return nil
}

// ForgetConnections has a network keep none in TIME_WAIT. A new container that takes it over then
// finds the old one's ports as free as in a network of its own.
func (s *Sandbox) ForgetConnections(network *Network) error {
	return s.InNetwork(network, func() error { return s.set(map[string]string{"sys/net/ipv4/tcp_max_tw_buckets": "0"}) })
}

func (s *Sandbox) newNetwork(address netip.Addr) (*Network, error) {
	if err := s.unshareNetwork(); err != nil {
		return nil, fmt.Errorf("make a program's network: %w", err)
	}
	namespace, err := s.openNamespace("net")
	network := &Network{Address: address, namespace: namespace}
	s.networks = append(s.networks, network)
	return network, errors.Join(err, s.tuneNetwork(), raise("lo", netip.Addr{}), s.returnToOwnNetwork())
}

// unshareNetwork gives the calling thread a new network. A signal may wait while a program's listeners are read, and that
// walks the network's table of connections. By default all networks share the machine's, which takes milliseconds.
func (w *Workspace) unshareNetwork() error {
	parent, err := w.parentNetwork()
	if err != nil { // it only saves time
		return unix.Unshare(unix.CLONE_NEWNET)
	}
	if err := errors.Join(unix.Setns(parent, unix.CLONE_NEWNET), unix.Unshare(unix.CLONE_NEWNET)); err != nil {
		return err
	}
	// The kernel takes these limits from the table's size. A program must meet those of a usual machine.
	return w.set(map[string]string{"sys/net/ipv4/tcp_max_tw_buckets": "131072", "sys/net/ipv4/tcp_max_syn_backlog": "2048"})
}

// openParentNetwork makes an empty one. Since Linux 6.1, each that is made from it has a small table of its own.
func (w *Workspace) openParentNetwork() (fd int, err error) {
	onThreadOfItsOwn(func() {
		if err = unix.Unshare(unix.CLONE_NEWNET); err == nil {
			err = w.set(map[string]string{"sys/net/ipv4/tcp_child_ehash_entries": "8192"})
		}
		if err == nil {
			fd, err = w.openNamespace("net")
		}
	})
	return fd, err
}

// tuneNetwork makes the calling thread's like a container's: anyone may listen on a low port,
// and only loopback has IPv6.
func (s *Sandbox) tuneNetwork() error {
	return s.set(map[string]string{
		"sys/net/ipv4/ip_unprivileged_port_start": "0",
		"sys/net/ipv6/conf/default/disable_ipv6":  "1",
	})
}

func (w *Workspace) set(values map[string]string) error {
	settings, err := w.settings()
	if err != nil {
		return err
	}
	for name, value := range values {
		fd, err := unix.Openat(settings, name, unix.O_WRONLY|unix.O_CLOEXEC, 0)
		if errors.Is(err, unix.ENOENT) { // an older kernel, or one with no IPv6
			continue
		}
		if err == nil {
			_, err = unix.Write(fd, []byte(value))
			_ = unix.Close(fd)
		}
		if err != nil {
			return fmt.Errorf("set %s for the trial's network: %w", name, err)
		}
	}
	return nil
}

// openSettings mounts a /proc in the probe's own namespace, where no program sees it.
func openSettings() (fd int, err error) {
	onThreadOfItsOwn(func() {
		folder := filepath.Join(Scratch, procDir)
		if err = errors.Join(os.Mkdir(folder, 0o700), mount("proc", folder, "proc", plainData, "")); err != nil {
			return
		}
		fd, err = unix.Open(folder, unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		err = errors.Join(err, unix.Unmount(folder, unix.MNT_DETACH)) // the descriptor still works
	})
	return fd, err
}

// raise brings an interface up, with an address in a /24 if that is valid.
func raise(name string, address netip.Addr) error {
	return withInterface(name, func(socket int, request *unix.Ifreq) error {
		var errs []error
		if address.IsValid() {
			errs = append(errs,
				request.SetInet4Addr(address.AsSlice()), unix.IoctlIfreq(socket, unix.SIOCSIFADDR, request),
				request.SetInet4Addr([]byte{255, 255, 255, 0}), unix.IoctlIfreq(socket, unix.SIOCSIFNETMASK, request))
		}
		request.SetUint16(unix.IFF_UP)
		return errors.Join(append(errs, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))...)
	})
}

// awaitLinks waits for the kernel to notice that they are up, which it does on the side. A packet
// that came sooner would be lost, and sent again only after a second.
func awaitLinks(names ...string) error {
	deadline := time.Now().Add(linkWait)
	for _, name := range names {
		err := withInterface(name, func(socket int, request *unix.Ifreq) error {
			for ; time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
				if err := unix.IoctlIfreq(socket, unix.SIOCGIFFLAGS, request); err != nil || request.Uint16()&unix.IFF_RUNNING != 0 {
					return err
				}
			}
			return fmt.Errorf("the link %s did not come up", name)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func withInterface(name string, use func(socket int, request *unix.Ifreq) error) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq(name)
	if err != nil {
		return err
	}
	return use(socket, request)
}
