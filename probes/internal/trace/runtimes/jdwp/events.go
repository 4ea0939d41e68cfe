package jdwp

// Kind is that of an event.
type Kind byte

// The kinds of event that are asked for, or that come unasked.
const (
	Breakpoint    Kind = 2
	ClassPrepared Kind = 8
	Started       Kind = 90 // with all threads suspended
	Dying         Kind = 99
)

// Request is one for events. Each of those suspends its thread, once for a whole set of them.
type Request int32

// Event is something that a JVM tells of.
type Event struct {
	Kind    Kind
	Request Request
	Thread  ID
	// These are of a class that has been prepared.
	Class     ID
	Signature string
}

func (p *packet) events() []Event {
	p.byte() // what has been suspended
	all := list(func(p *packet) Event {
		e := Event{Kind: Kind(p.byte()), Request: Request(p.int())}
		if e.Kind != Dying {
			e.Thread = p.id()
		}
		switch e.Kind {
		case Breakpoint:
			p.location()
		case ClassPrepared:
			e.Class, e.Signature = p.tagged(), p.text()
			p.int() // its status
		default:
		}
		return e
	})(p)
	if p.err != nil {
		return nil
	}
	return all
}

// The modifiers of a request.
const (
	byCount, matching, excluding, atLocation = 1, 5, 6, 7
)

func (c *Conn) request(kind Kind, modifiers ...arguments) Reply[Request] {
	const itsThread, allThreads = 1, 2
	all := arguments{byte(kind), itsThread}.int(int32(len(modifiers)))
	if kind == Dying {
		all[1] = allThreads
	}
	for _, modifier := range modifiers {
		all = append(all, modifier...)
	}
	return ask(c, command{15, 1}, all, func(p *packet) Request { return Request(p.int()) })
}

// Break sets a breakpoint.
func (c *Conn) Break(at Location) Reply[Request] {
	const ofClass = 1
	return c.request(Breakpoint, arguments{atLocation}.byte(ofClass).id(at.Class).id(at.Method).id(ID(at.Index)))
}

// Clear takes a breakpoint away.
func (c *Conn) Clear(breakpoint Request) Done {
	return ask(c, command{15, 2}, arguments{byte(Breakpoint)}.int(int32(breakpoint)), (*packet).nothing)
}

// WatchClass asks to be told when a class of a name is prepared.
func (c *Conn) WatchClass(name string) Reply[Request] {
	return c.request(ClassPrepared, arguments{matching}.text(name))
}

// WatchClasses does so for all whose names have none of some prefixes, or only for the first of those.
func (c *Conn) WatchClasses(except []string, onlyFirst bool) Reply[Request] {
	var modifiers []arguments
	for _, prefix := range except {
		modifiers = append(modifiers, arguments{excluding}.text(prefix+"*"))
	}
	if onlyFirst {
		modifiers = append(modifiers, arguments{byCount}.int(1))
	}
	return c.request(ClassPrepared, modifiers...)
}

// WatchDeath has all threads suspended when the JVM tells that it is dying.
func (c *Conn) WatchDeath() Reply[Request] { return c.request(Dying) }
