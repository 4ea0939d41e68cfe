//go:build linux

// Package netservices has what an engine provides to its containers, and racewindow to a topology: a name
// server, and published ports. Each listens in the network of the thread that opens it, which is
// never the host's.
package netservices

import (
	"io"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
)

// ServeNames answers those who do not read /etc/hosts, such as nginx's resolver. The names are in
// lower case.
func ServeNames(names map[string]netip.Addr) (io.Closer, error) {
	const port = 53
	at := netip.AddrPortFrom(netip.MustParseAddr(isolate.NameServer), port)
	socket, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(at))
	if err != nil {
		return nil, err
	}
	go func() {
		var query [512]byte
		for {
			n, asker, err := socket.ReadFromUDPAddrPort(query[:])
			if err != nil {
				return
			}
			if reply, err := answer(query[:n], names); err == nil {
				_, _ = socket.WriteToUDPAddrPort(reply, asker) // it may have gone
			}
		}
	}()
	return socket, nil
}

func answer(query []byte, names map[string]netip.Addr) ([]byte, error) {
	const lifetime = 600 // seconds, as Docker's
	var m dnsmessage.Message
	if err := m.Unpack(query); err != nil {
		return nil, err
	}
	m.Response = true
	m.RecursionAvailable = true
	m.Additionals = nil
	for _, question := range m.Questions {
		switch address, known := names[strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))]; {
		case !known:
			m.RCode = dnsmessage.RCodeNameError
		case question.Type == dnsmessage.TypeA:
			m.Answers = append(m.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: lifetime},
				Body:   &dnsmessage.AResource{A: address.As4()},
			})
		}
	}
	return m.Pack()
}
