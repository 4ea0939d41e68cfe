package scenarios

// IsFromFile reports whether the key at a path has its value from the scenario's file, and not
// from an override, a default or code.
func (s *Scenario) IsFromFile(path ...string) bool {
	return s.source != nil && s.source.IsFromFile(path)
}

// File returns the path that it was loaded from, if it was.
func (s *Scenario) File() string {
	if s.source == nil {
		return ""
	}
	return s.source.Name
}
