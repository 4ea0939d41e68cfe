package jdwp

// ID is that of an object, a thread, a class, a method or a field.
type ID uint64

// Location is an instruction of a method. The index of a native method is -1.
type Location struct {
	Class, Method ID
	Index         int64
}

// Done is the reply to a command that has no result. It need not be waited for.
type Done = Reply[struct{}]

// Threads lists those that are alive.
func (c *Conn) Threads() Reply[[]ID] { return ask(c, command{1, 4}, nil, list((*packet).id)) }

// SuspendAll adds one to the times that each thread must be resumed.
func (c *Conn) SuspendAll() Done { return ask(c, command{1, 8}, nil, (*packet).nothing) }

// ResumeAll takes one away.
func (c *Conn) ResumeAll() Done { return ask(c, command{1, 9}, nil, (*packet).nothing) }

// ClassPath is the JVM's, with the folder from which its relative entries start.
type ClassPath struct {
	Base    string
	Entries []string
}

// ClassPath asks for that.
func (c *Conn) ClassPath() Reply[ClassPath] {
	return ask(c, command{1, 13}, nil, func(p *packet) ClassPath { return ClassPath{p.text(), list((*packet).text)(p)} })
}

// Signature asks for a class's name, in the form "Lshop/Cart;".
func (c *Conn) Signature(class ID) Reply[string] {
	return ask(c, command{2, 1}, of(class), (*packet).text)
}

// Member is a field or a method.
type Member struct {
	ID              ID
	Name, Signature string
	Modifiers       int32
}

// Some of the modifiers of a member.
const (
	Synchronized = 0x20
	Volatile     = 0x40 // of a field
	Bridge       = 0x40 // of a method
	Native       = 0x100
	Abstract     = 0x400
)

func (p *packet) member() Member { return Member{p.id(), p.text(), p.text(), p.int()} }

// Fields lists those that a class declares.
func (c *Conn) Fields(class ID) Reply[[]Member] {
	return ask(c, command{2, 4}, of(class), list((*packet).member))
}

// Methods lists those that a class declares.
func (c *Conn) Methods(class ID) Reply[[]Member] {
	return ask(c, command{2, 5}, of(class), list((*packet).member))
}

// SourceFile asks for the name of a class's file, which has no folder.
func (c *Conn) SourceFile(class ID) Reply[string] {
	return ask(c, command{2, 7}, of(class), (*packet).text)
}

// ConstantPool asks for a class's, as its file has it.
func (c *Conn) ConstantPool(class ID) Reply[[]byte] {
	return ask(c, command{2, 18}, of(class), func(p *packet) []byte {
		p.int() // how many entries it has
		return p.bytes()
	})
}

// Line is an instruction at which a source line begins.
type Line struct {
	Index  int64
	Number int
}

// Lines asks for a method's line table.
func (c *Conn) Lines(class, method ID) Reply[[]Line] {
	return ask(c, command{6, 1}, of(class, method), func(p *packet) []Line {
		p.take(2 * 8) // its first and its last instruction
		return list(func(p *packet) Line { return Line{int64(p.number(8)), int(p.int())} })(p)
	})
}

// Bytecode asks for a method's.
func (c *Conn) Bytecode(class, method ID) Reply[[]byte] {
	return ask(c, command{6, 3}, of(class, method), (*packet).bytes)
}

// ClassOf asks for an object's.
func (c *Conn) ClassOf(object ID) Reply[ID] {
	return ask(c, command{9, 1}, of(object), (*packet).tagged)
}

// ThreadName asks for a thread's name.
func (c *Conn) ThreadName(thread ID) Reply[string] {
	return ask(c, command{11, 1}, of(thread), (*packet).text)
}

// Suspend adds one to the times that a thread must be resumed.
func (c *Conn) Suspend(thread ID) Done { return ask(c, command{11, 2}, of(thread), (*packet).nothing) }

// Resume takes one from the times that a thread must be resumed.
func (c *Conn) Resume(thread ID) Done { return ask(c, command{11, 3}, of(thread), (*packet).nothing) }

// ThreadState asks for that of a thread, as a word.
func (c *Conn) ThreadState(thread ID) Reply[string] {
	return ask(c, command{11, 4}, of(thread), func(p *packet) string {
		return map[int32]string{1: "RUNNABLE", 2: "SLEEPING", 3: "BLOCKED", 4: "WAITING"}[p.int()]
	})
}

// Frames asks for those of a suspended thread, the innermost first.
func (c *Conn) Frames(thread ID) Reply[[]Location] {
	const all = -1
	return ask(c, command{11, 6}, of(thread).int(0).int(all), list(func(p *packet) Location {
		p.id() // the frame's own
		return p.location()
	}))
}

// Monitors asks for those that a suspended thread holds.
func (c *Conn) Monitors(thread ID) Reply[[]ID] {
	return ask(c, command{11, 8}, of(thread), list((*packet).tagged))
}

// AwaitedMonitor asks for the one that a suspended thread waits for, which is 0 if there is none.
func (c *Conn) AwaitedMonitor(thread ID) Reply[ID] {
	return ask(c, command{11, 9}, of(thread), (*packet).tagged)
}
