package pod

import "github.com/racewindow/racewindow/internal/stack"

type gap struct{}

type pod struct{ spec value }

func newPod(workload object, _ []object) *pod {
	keys, _ := workload.templatePath()
	return &pod{workload.peek(keys...).get("spec")}
}

func (p *pod) read([]object) *stack.Stack {
	result := &stack.Stack{Origin: stack.Kubernetes}
	for _, c := range p.spec.get("containers").items() {
		program := stack.Program{Name: c.get("name").name(), Place: c.file.place(c.line), Image: c.get("image").name()}
		for _, word := range c.get("command").items() {
			program.Entrypoint = append(program.Entrypoint, word.text())
		}
		for _, word := range c.get("args").items() {
			program.Command = append(program.Command, word.text())
		}
		result.Programs = append(result.Programs, program)
	}
	return result
}
