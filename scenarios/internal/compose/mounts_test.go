package compose_test

import (
	"net"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/wire"
)

var _ = Describe("mounts", func() {
	It("are volumes, tmpfs and binds, which volumes_from copies", func() {
		conf := write("app.conf", "")
		s := read(`
services:
  backup: {image: backup, volumes_from: ["web:ro"]}
  web:
    image: web
    tmpfs: /scratch
    volumes:
      - ./app.conf:/data/app.conf:ro
      - data:/data
      - /cache
      - {type: volume, source: bare, target: /bare, volume: {nocopy: true, subpath: a/b}}
volumes: {data: , bare: , unused: }
`)
		Expect(s.Gaps).To(BeEmpty())
		Expect(s.Volumes).To(Equal([]wire.Volume{
			{Name: "data", Seeded: true}, {Name: "web-cache", Seeded: true}, {Name: "bare"}, {Name: "web-scratch", Tmpfs: &wire.Tmpfs{}},
		}))
		Expect(s.Programs[1].Mounts).To(Equal([]wire.VolumeMount{
			{Path: "/data", Volume: "data"},
			{Path: "/cache", Volume: "web-cache"},
			{Path: "/bare", Volume: "bare", SubPath: "a/b"},
			{Path: "/scratch", Volume: "web-scratch", Temporary: true, NoExec: true},
			{Path: "/data/app.conf", Host: conf, ReadOnly: true},
		}))
		Expect(s.Programs[0].Mounts).To(And(HaveLen(4), HaveEach(HaveField("ReadOnly", true))))
		Expect(s.Programs[0].Mounts[1].Volume).To(Equal("web-cache"))
	})

	It("have volumes whose names are unique and safe", func() {
		s := read(web(`volumes: [/a/b, /a-b, "web-a-b:/c", {type: volume, source: "..", target: /d}]`) +
			`volumes: {web-a-b: , "..": }`)
		Expect(s.Volumes).To(HaveExactElements(
			HaveField("Name", "web-a-b"), HaveField("Name", "web-a-b-2"), HaveField("Name", "web-a-b-3"), HaveField("Name", "volume"),
		))
	})

	It("are made of configs and secrets", func() {
		GinkgoT().Setenv("RW_PHRASE", "open sesame")
		key := write("key.pem", "of a file\n")
		s := read(web("configs: [motd]", "secrets: [key, {source: phrase, target: word, mode: 0o400}]") + `
configs: {motd: {content: hello}}
secrets: {key: {file: key.pem}, phrase: {environment: RW_PHRASE}}`)
		Expect(s.Gaps).To(BeEmpty())
		Expect(s.Programs[0].Mounts).To(Equal([]wire.VolumeMount{
			{Path: "/motd", Volume: "web-config-motd", SubPath: "content", ReadOnly: true},
			{Path: "/run/secrets/key", Host: key, ReadOnly: true},
			{Path: "/run/secrets/word", Volume: "web-secret-phrase", SubPath: "content", ReadOnly: true},
		}))
		Expect(s.Volumes).To(Equal([]wire.Volume{
			{Name: "web-config-motd", Files: []wire.VolumeFile{{Name: "content", Data: []byte("hello"), Mode: 0o444}}},
			{Name: "web-secret-phrase", Files: []wire.VolumeFile{{Name: "content", Data: []byte("open sesame"), Mode: 0o400}}},
		}))
		Expect(s.Secrets.All).To(ConsistOf(HaveField("Value", "of a file\n"), HaveField("Value", "open sesame")))
	})

	It("share an empty folder where the host has none, and make none there", func() {
		s := read(web("volumes: [./out:/a, ./out:/b]"))
		Expect(s.Programs[0].Mounts).To(Equal([]wire.VolumeMount{{Path: "/a", Volume: "web-a"}, {Path: "/b", Volume: "web-a"}}))
		Expect(gapsOf(s)).To(ConsistOf("compose.yaml:4: the bind mount out of web does not exist, and is an empty folder in each trial"))
		Expect(filepath.Join(dir, "out")).NotTo(BeAnExistingFile())
	})

	DescribeTable("never lead to the host's sockets or system", func(source, reason string) {
		Expect(os.Symlink("/proc", filepath.Join(dir, "link"))).To(Succeed())
		Expect(os.Mkdir(filepath.Join(dir, "held"), 0o755)).To(Succeed())
		listener, err := net.Listen("unix", filepath.Join(dir, "held/s"))
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(listener.Close)

		s := read(web("volumes: ["+source+":/x]", "configs: [c]") + "configs: {c: {file: " + source + "}}")
		Expect(s.Programs[0].Mounts).To(BeEmpty())
		Expect(gapsOf(s)).To(And(HaveLen(2), HaveEach(HaveSuffix(reason))))
	},
		Entry("a socket by its name", "./docker.sock", "it is a socket of the host"),
		Entry("a socket by its type", "./held/s", "it is a socket of the host"),
		Entry("a socket's folder", "./held", "it holds a socket of the host"),
		Entry("the root", "/", "the whole of the host's files"),
		Entry("a device", "/dev/null", "the host's /dev"),
		Entry("a roundabout path", "/usr/../sys/absent", "the host's /sys"),
		Entry("a folder above", "/var", "the host's /var/run"),
		Entry("a link", "./link/absent", "the host's /proc"),
	)
})
