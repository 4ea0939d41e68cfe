package compose_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/wire"
)

var _ = Describe("gaps", func() {
	DescribeTable("name an attribute that is not honoured", func(attribute, message string) {
		Expect(gapsOf(read(web(attribute)))).To(ConsistOf(HavePrefix("compose.yaml:4: " + message)))
	},
		Entry(nil, "privileged: true", "privileged of web is not granted"),
		Entry(nil, "devices: [/dev/fuse]", "devices of web is not granted"),
		Entry(nil, "security_opt: [seccomp=unconfined]", "security_opt of web is not granted"),
		Entry(nil, "sysctls: {net.core.somaxconn: 9}", "sysctls of web is not granted"),
		Entry(nil, "use_api_socket: true", "use_api_socket of web is not granted"),
		Entry(nil, "pid: host", "pid: host of web is not granted"),
		Entry(nil, "ipc: host", "ipc: host of web is not granted"),
		Entry(nil, "network_mode: host", "network_mode: host of web is not granted"),
		Entry(nil, "pre_stop: [{command: x, privileged: true}]", "pre_stop.privileged of web is not granted"),
		Entry(nil, "network_mode: bridge", "network_mode of web is not applied"),
		Entry(nil, "mem_swappiness: 0", "mem_swappiness of web is not applied"),
		Entry(nil, "deploy: {resources: {limits: {cpus: 1}}}", "deploy.resources.limits.cpus of web is not applied"),
		Entry(nil, "networks: {default: {ipv4_address: 10.0.0.2}}", "networks.ipv4_address of web is not applied"),
		Entry(nil, "tmpfs: /t:nr_inodes=1", "the tmpfs option nr_inodes of web is not applied"),
		Entry(nil, "scale: 3", "scale of web is not applied: one copy runs"),
		Entry(nil, "ports: [53:53/udp]", "a port of web that is not TCP is not published"),
		Entry(nil, "extra_hosts: [host.docker.internal:host-gateway]", "host-gateway in extra_hosts of web is left out"),
		Entry(nil, "user: $RW_ABSENT", "the variable RW_ABSENT is not set, and is taken as empty"),
	)

	It("are not given for what asks for nothing, or is harmless", func() {
		Expect(read("version: '3'\n" + web(
			"privileged: false", "cap_add: []", "x-mine: 1", "labels: [a=b]", "logging: {driver: none}",
			"pull_policy: always", "ipc: shareable", "user: ${RW_ABSENT:-app}", "deploy: {replicas: 1, x-mine: 1}",
		)).Gaps).To(BeEmpty())
	})

	It("name all the services that set one attribute", func() {
		Expect(gapsOf(read(`
services:
  a: {image: i, cap_add: [X], pid: "service:b"}
  b: {image: i, cap_add: [Y]}
`))).To(ConsistOf(
			"compose.yaml:2: cap_add of a and b (compose.yaml:3) is not granted",
			"compose.yaml:2: pid of a is not shared: the other service is only started first",
		))
	})

	It("tell of a service with no copies, for which nothing waits", func() {
		s := read(web("depends_on: [idle]") + "  idle: {image: i, deploy: {replicas: 0}}")
		Expect(s.Programs).To(HaveExactElements(And(HaveField("Name", "web"), HaveField("Needs", BeEmpty()))))
		Expect(gapsOf(s)).To(ConsistOf("compose.yaml:5: deploy.replicas of idle is 0, so no copy runs"))
	})

	It("tell of volumes that have data from elsewhere", func() {
		Expect(gapsOf(read(web("volumes: [old:/a, nfs:/b]") + `volumes:
  old: {external: true}
  nfs: {driver_opts: {type: none, o: bind, device: /}}`))).To(Equal([]string{
			"compose.yaml:6: external of the volume old is not applied: a trial starts with none of its data",
			"compose.yaml:7: driver_opts of the volume nfs is not applied",
		}))
	})

	It("tell of a port that is published twice", func() {
		s := read(web("ports: [127.0.0.1:80:1]") + "  api: {image: i, ports: [127.0.0.2:80:2]}")
		Expect(s.Programs[1].Ports).To(Equal([]wire.PortMapping{{Number: 2}}))
		Expect(gapsOf(s)).To(ConsistOf("compose.yaml:5: the published port 80 of api is left out: web has it already"))
	})
})
