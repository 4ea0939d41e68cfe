package scenarios

import (
	"fmt"

	"github.com/racewindow/racewindow/probes"
)

var fileFormats = []probes.FileFormat{probes.JSON, probes.YAML, probes.TOML, probes.XML, probes.Gzip, probes.SQLite}

func (c *checker) survival() {
	if r := c.Restart; r != nil {
		c.refuse(r.Within != nil && *r.Within == 0, "restart.within", "must be longer than 0s")
		c.refuse(r.Watch != nil && r.Until != nil, "restart.watch", "goes with no until, which ends the second life")
		if r.Until != nil {
			c.check("restart.until", r.Until.validate())
			c.path("restart.until", r.Until.Spec().Path)
		}
	}
	c.ids("work.accepted", c.Work.Accepted)
	c.ids("work.kept", c.Work.Kept)
	isRead := c.KnowsKept() || c.Expect.Check != ""
	c.refuse(c.Work.Accepted != nil && !isRead, "work",
		"needs kept, or workers.done with an id, to set the accepted ids against")
	for i, intact := range c.Expect.Intact {
		c.intact(fmt.Sprintf("expect.intact.%d", i), intact)
	}
}

func (c *checker) ids(key string, source *IDs) {
	if source == nil {
		return
	}
	e := source.Evidence()
	if (e == nil) == (source.Command == "") || e != nil && len(e.specs()) > 1 {
		c.refuse(true, key, "needs exactly one of command, file, changed, gone, line and exec")
		return
	}
	if e != nil {
		c.check(key, e.validate())
		c.path(key, e.Spec().Path)
		c.refuse(!e.Spec().CapturesID(), key, "captures no id; put {id} in its glob or (?P<id>…) in its "+
			"regexp, or to read the ids from a file write {command: cat FILE}")
	}
}

func (c *checker) intact(key string, intact Intact) {
	if intact.Replaced {
		c.refuse(intact.File != "" || intact.As != "", key, "replaced goes with no file and no format")
		return
	}
	c.refuse(intact.File == "", key, "needs a file")
	c.check(key, Evidence{File: intact.File}.validate())
	c.path(key, intact.File)
	c.check(key+".as", oneOf("format", intact.As, fileFormats...))
}
