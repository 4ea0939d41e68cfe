package compose

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/consts"
	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
)

// load has compose-go interpolate, merge and validate the files.
func (r *reader) load(ctx context.Context, profiles []string) error {
	if err := r.readEnvironment(); err != nil {
		return err
	}
	details := types.ConfigDetails{WorkingDir: r.sources.dir, Environment: r.environment}
	for _, path := range withOverride(r.path) {
		file, err := r.sources.open(path)
		if err != nil {
			return err
		}
		if err := unheard(func() error { return r.index(file, r.topScope()) }); err != nil {
			return err
		}
		details.ConfigFiles = append(details.ConfigFiles, types.ConfigFile{Filename: path, Content: []byte(file.Text)})
	}

	enabled := slices.Clone(profiles)
	for profile := range strings.SplitSeq(r.environment[consts.ComposeProfiles], ",") {
		enabled = append(enabled, strings.TrimSpace(profile))
	}
	configure := func(o *loader.Options) {
		o.SetProjectName(r.projectName())
		o.Profiles = enabled
		o.Interpolate.Substitute = func(text string, lookup template.Mapping) (string, error) {
			if err := ctx.Err(); err != nil { // compose-go does not look itself
				return "", err
			}
			return r.substitute(text, lookup)
		}
		o.ResourceLoaders = []loader.ResourceLoader{noRemote{}}
		// This package does these itself, so that an error has its line and quotes no secret.
		o.SkipConsistencyCheck = true
		o.SkipResolveEnvironment = true
		o.SkipResolveLabels = true
	}
	if err := r.merge(ctx, details, configure); err != nil {
		return r.explain(err)
	}
	return nil
}

func (r *reader) merge(ctx context.Context, details types.ConfigDetails, configure func(*loader.Options)) (err error) {
	// compose-go asserts the types of some values before it validates them.
	defer func() {
		if recover() != nil {
			err = errors.New("a value is not of the kind that its key takes, such as a list where a text belongs")
		}
	}()
	if r.model, err = loader.LoadModelWithContext(ctx, details, configure); err != nil {
		return err
	}
	options := loader.ToOptions(&details, []func(*loader.Options){configure})
	r.project, err = loader.ModelToProject(r.model, options, details)
	return err
}

// withOverride returns the file, and the override that docker compose would find beside it.
func withOverride(path string) []string {
	if slices.Contains(cli.DefaultFileNames, filepath.Base(path)) {
		for _, name := range cli.DefaultOverrideFileNames {
			if override := filepath.Join(filepath.Dir(path), name); paths.Exists(override) {
				return []string{path, override}
			}
		}
	}
	return []string{path}
}

// projectName gives ${COMPOSE_PROJECT_NAME}. Unless it is explicit, the file's own name wins.
func (r *reader) projectName() (name string, explicit bool) {
	if name := loader.NormalizeProjectName(r.environment[consts.ComposeProjectName]); name != "" {
		return name, true
	}
	if name := loader.NormalizeProjectName(filepath.Base(r.sources.dir)); name != "" {
		return name, false
	}
	return "default", false
}

// topScope is that of the file which was named, and of its override.
func (r *reader) topScope() scope {
	in := scope{dir: r.sources.dir, environment: r.environment.Clone()}
	name, explicit := r.projectName()
	first := r.sources.files[0]
	for _, top := range first.Documents {
		if own := yamlfile.Child(top, "name"); own != nil && !explicit {
			name, _ = r.interpolate(first, own, in)
		}
	}
	in.environment[consts.ComposeProjectName] = loader.NormalizeProjectName(name)
	return in
}

// substitute interpolates a text, and notes the secrets that it takes.
func (r *reader) substitute(text string, lookup template.Mapping) (string, error) {
	return template.Substitute(text, r.watch(lookup))
}

var remote = regexp.MustCompile(`^([a-zA-Z][\w+.-]*://|git@|github\.com/)`)

// noRemote stands where docker compose has its loaders for Git and OCI. Without it, an address
// would be taken for the name of a file that is missing.
type noRemote struct{}

func (noRemote) Accept(path string) bool { return remote.MatchString(path) }
func (noRemote) Dir(path string) string  { return path }

func (noRemote) Load(context.Context, string) (string, error) { return "", errRemote }

var errRemote = errors.New("racewindow fetches no Compose file; keep a copy beside this one, and give its path")
