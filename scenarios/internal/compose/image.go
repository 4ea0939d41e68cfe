package compose

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// setImage sets either Image or Build. Beside a build, an image is only the name of its result.
func (s service) setImage(p *topology.Program) error {
	builder := s.builder()
	switch {
	case builder.Build == nil && s.Image == "":
		return s.errorAt("image", "%s has neither an image nor a build; give it one", s.Name)
	case builder.Build == nil:
		p.Image = s.Image
		return nil
	case !filepath.IsAbs(builder.Build.Context): // compose-go has made every local one absolute
		return builder.errorAt("build.context",
			"the build context of %s is remote, and racewindow fetches none; give a folder, or only an image", builder.Name)
	case paths.IsFolder(builder.Build.Context):
		return builder.setBuild(p)
	case s.Image == "":
		return s.errorAt("build.context", "the build context %s of %s is not a folder; give its path from this file's folder",
			s.reader.showPath(s.Build.Context), s.Name)
	}
	builder.gap("build.context", "build", "has no folder for its context, so the image is used")
	p.Image = s.Image
	return nil
}

// builder returns the service that builds this one's image, or else this one. A worker often
// names the image that another service builds, and no registry has.
func (s service) builder() service {
	all := s.reader.services
	i := slices.IndexFunc(all, func(other service) bool { return other.Build != nil && other.Image == s.Image })
	if s.Build != nil || s.Image == "" || i < 0 {
		return s
	}
	return all[i]
}

func (s service) setBuild(p *topology.Program) error {
	build := s.Build
	p.Build = &topology.Build{Context: build.Context, Inline: build.DockerfileInline, Target: build.Target}
	if build.Dockerfile != "" && build.DockerfileInline != "" {
		return s.errorAt("build.dockerfile_inline", "%s has both dockerfile and dockerfile_inline; keep one", s.Name)
	}
	if build.DockerfileInline == "" {
		p.Build.Dockerfile = paths.From(build.Context, cmp.Or(build.Dockerfile, "Dockerfile"))
	}
	if args := s.reader.resolve(build.Args); len(args) > 0 {
		p.Build.Args = args
	}
	return nil
}
