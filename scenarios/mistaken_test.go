package scenarios_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/scenarios"
)

var _ = Describe("A file that is given as a scenario", func() {
	load := func(name, text string, overrides ...string) error {
		GinkgoT().Chdir(GinkgoT().TempDir())
		Expect(os.MkdirAll(filepath.Dir(name), 0o755)).To(Succeed())
		Expect(os.WriteFile(name, []byte(text), 0o755)).To(Succeed()) // as all are on a drive of Windows
		_, err := scenarios.Load(name, overrides...)
		return err
	}

	DescribeTable("is told for what it is, with the next step", func(name, text, cause, step string) {
		Expect(load(name, text)).To(MatchError(And(HavePrefix(name+" "+cause), ContainSubstring(step))))
	},
		EntryDescription("%s%.0s: %s%.0s"),
		Entry(nil, "Dockerfile", "FROM alpine\nCMD [\"a\"]\n", "is a Dockerfile", "--set target.dockerfile=Dockerfile"),
		Entry(nil, "my app/web.build", "# syntax=x\r\nARG V=1\r\n\r\nfrom go:$V as b\r\n", "is a Dockerfile", "='my app/web.build'"),
		Entry(nil, "app.sh", "#!/bin/sh\necho a: b\n", "is a program", "run -- ./app.sh"),
		Entry(nil, "bin/small", "\x7fELF\x00", "is a program", "run -- bin/small"),
		Entry(nil, "large", "\x7fELF"+strings.Repeat("x", 9<<20), "is a program", "run -- ./large"),
		Entry(nil, "app.py", "from os import path\n", "is no scenario", "a command after --"),
		Entry(nil, "image.tar", "\x00\x01", "is no scenario", "a command after --"),
		Entry(nil, ".env", "A=b\n", "is no scenario", "a command after --"),
		Entry(nil, "compose.yaml", "", "is empty", "under `services`"),
		Entry(nil, "docker-compose.prod.yml", "---\n# services:\n#  a: {}", "is empty", "under `services`"),
		Entry(nil, "s.yaml", "\n# to do\n", "is empty", "racewindow init"),
		Entry(nil, "compose.yaml", "service:\n  a: {image: i}", "has no services", "spelt so"),
		Entry(nil, "stack.yaml", "version: '3.8'\n", "has no services", "under `services`"),
		Entry(nil, "compose.yml", "services:\n- image: i", "has its services as a list", "under its name"),
		Entry(nil, "shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 2.0.0", "is a part of a Helm chart", "helm template shop"),
		Entry(nil, "values.yaml", "replicaCount: 1", "is a part of a Helm chart", "helm template ."),
		Entry(nil, "base/kustomization.yaml", "resources: [a.yaml]", "is a kustomization", "kubectl kustomize base"),
		Entry(nil, "pod.yaml", "apiVersion: v1\nspec: {}", "has no kind", "kind: Deployment"),
		Entry(nil, "pod.yaml", "kind: Pod\nspec: {}", "has no apiVersion", "apiVersion: apps/v1"),
		Entry(nil, "1.json", "{\n \"format\": 2,\n \"rule\": \"exit\"}", "is a case", "replay 1.json"),
		Entry(nil, "out/run.json", "{\n \"format\": 2,\n \"kind\": \"run\"}", "is a part of a stored run", "report out"),
	)

	It("keeps the error of its own slip, whatever its name, and that of a flag", func() {
		Expect(load("compose.yaml", "target: {comand: x}")).To(MatchError(ContainSubstring(`did you mean "command"`)))
		Expect(load("s.yaml", "tagret: {command: x}")).To(MatchError(ContainSubstring(`did you mean "target"`)))
		Expect(load("s.yaml", "", "target.command=x", "stop.signal=TREM")).To(MatchError(ContainSubstring("not a signal")))
		Expect(load("s.yaml", "", "target.command=x")).To(Succeed())
	})
})
