package released_test

import (
	"bytes"
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
)

var _ = Describe("What a release stored", func() {
	It("loses no field of any trial", func() {
		files := stored("*/project/runs/*/trials.jsonl")
		files = append(files, stored("*/project/runs/*/extras.jsonl")...)
		files = append(files, stored("*/project/runs/*/*/*.jsonl")...)
		for _, file := range files {
			for line := range bytes.Lines(read(file)) {
				var trial probes.Trial
				Expect(json.Unmarshal(line, &trial)).To(Succeed())
				Expect(losses(line, must(json.Marshal(trial)))).To(BeEmpty(), file)
			}
		}
	})
})
