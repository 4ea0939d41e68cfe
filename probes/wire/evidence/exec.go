package evidence

// Exec is seen when a process begins to run a command line that matches.
const Exec Name = "exec"

type exec struct{}

func (exec) Name() Name          { return Exec }
func (exec) Validate(Spec) error { return nil }
func (exec) Traits() Traits      { return Traits{Commands: true} }
