package compose

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// These lists hold dotted paths within a service, where * is any name or index. Whatever a file
// sets that is in neither of the first two is a gap, and so is an attribute that Compose gains.
var (
	// honoured are read by this package, which itself names any value that it cannot honour.
	honoured = strings.Fields(`
		name image entrypoint command environment env_file working_dir user group_add tty init
		build.context build.dockerfile build.dockerfile_inline build.args build.target
		hostname container_name extra_hosts links network_mode ipc pid
		networks.*.aliases ports.*.target ports.*.published ports.*.protocol
		depends_on.*.condition depends_on.*.required extends profiles
		restart scale deploy.replicas deploy.restart_policy.condition
		healthcheck.test healthcheck.disable healthcheck.interval healthcheck.timeout
		healthcheck.retries healthcheck.start_period stop_signal stop_grace_period
		post_start.*.command post_start.*.user post_start.*.working_dir post_start.*.environment
		pre_stop.*.command pre_stop.*.user pre_stop.*.working_dir pre_stop.*.environment
		read_only cap_add cap_drop security_opt ulimits mem_limit memswap_limit pids_limit
		deploy.resources.limits.memory deploy.resources.limits.pids volumes.*.tmpfs.size volumes.*.tmpfs.mode shm_size
		tmpfs volumes_from volumes.*.type volumes.*.source volumes.*.target volumes.*.read_only
		volumes.*.volume.nocopy volumes.*.volume.subpath volumes.*.bind.create_host_path volumes.*.image
		configs.*.source configs.*.target configs.*.mode secrets.*.source secrets.*.target secrets.*.mode`)

	// harmless can make no difference to a trial.
	harmless = strings.Fields(`
		labels label_file annotations logging attach develop expose pull_policy pull_refresh_after
		build.labels build.tags build.cache_from build.cache_to build.provenance build.sbom
		deploy.labels deploy.mode deploy.placement deploy.update_config deploy.rollback_config
		mem_reservation deploy.resources.reservations.memory
		depends_on.*.restart healthcheck.start_interval networks.*.priority networks.*.gw_priority
		ports.*.name ports.*.mode ports.*.host_ip ports.*.app_protocol
		volumes.*.consistency volumes.*.bind.selinux volumes.*.volume.labels`)

	// privileges differ from the other gaps only in their words.
	privileges = strings.Fields(`
		privileged devices device_cgroup_rules gpus sysctls use_api_socket
		userns_mode uts cgroup credential_spec post_start.*.privileged pre_stop.*.privileged
		build.privileged build.entitlements build.ssh build.network`)

	// settled is the same for a volume, network, config or secret.
	// Content is where compose-go keeps a secret's value.
	settled = strings.Fields(`name labels external driver file content Content environment internal attachable`)
)

// noteAttributes gives a gap for each attribute of the service that nothing here reads.
func (s service) noteAttributes() {
	for _, found := range unread(s.reader.declared("services", s.Name), attribute{}, slices.Concat(honoured, harmless)) {
		outcome := "is not applied"
		if slices.Contains(privileges, found.pattern) {
			outcome = "is not granted"
		}
		s.gap(found.path, strings.ReplaceAll(found.pattern, ".*", ""), outcome)
	}
}

// noteResource does the same for an entry of a section such as volumes. noun is its kind.
func (r *reader) noteResource(noun, name string) {
	section := noun + "s"
	for _, found := range unread(r.declared(section, name), attribute{}, settled) {
		r.gaps.add(r.sources.top(section+"."+name+"."+found.path), found.pattern, "the "+noun+" "+name, "is not applied")
	}
}

// noteSections does the same for the top of the file.
func (r *reader) noteSections() {
	// A model matters only through the service that names it.
	known := []string{"name", "services", "volumes", "networks", "configs", "secrets", "models"}
	for _, found := range unread(r.model, attribute{}, known) {
		r.gaps.add(r.sources.top(found.path), "the section "+found.path, "", "is left out")
	}
}

func (r *reader) declared(section, name string) any {
	all, _ := r.model[section].(map[string]any)
	return all[name]
}

// attribute is a dotted path, as the file has it and as the lists have it.
type attribute struct{ path, pattern string }

func (a attribute) child(key, pattern string) attribute {
	if a.path == "" {
		return attribute{key, pattern}
	}
	return attribute{a.path + "." + key, a.pattern + "." + pattern}
}

// unread returns what is set at or below an attribute, and is not among the known.
func unread(value any, at attribute, known []string) []attribute {
	isKnownBelow := func(prefix string) bool {
		return slices.ContainsFunc(known, func(k string) bool { return strings.HasPrefix(k, prefix) })
	}
	switch {
	case !isSet(at, value) || slices.Contains(known, at.pattern):
		return nil
	case at.path != "" && !isKnownBelow(at.pattern+"."):
		return []attribute{at}
	}
	var found []attribute
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			found = append(found, unread(item, at.child(strconv.Itoa(i), "*"), known)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			switch {
			case isKnownBelow(at.pattern + ".*"):
				found = append(found, unread(value[key], at.child(key, "*"), known)...)
			case key != "#extensions" && !strings.HasPrefix(key, "x-"):
				found = append(found, unread(value[key], at.child(key, key), known)...)
			}
		}
	}
	return found
}

// onByDefault are the switches that ask for something by being false.
var onByDefault = []string{"networks.*.use_service_name_alias", "enable_ipv4"}

// isSet reports whether a value asks for anything: privileged: false and cap_add: [] do not.
func isSet(at attribute, value any) bool {
	switch value := value.(type) {
	case nil:
		return false
	case bool:
		return value != slices.Contains(onByDefault, at.pattern)
	case string:
		if value == "true" || value == "false" {
			return isSet(at, value == "true")
		}
		return value != ""
	case []any:
		return len(value) > 0
	case map[string]any:
		return len(value) > 0
	}
	return true
}
