package hdfs

import "context"

// atOnce is how many files are worked on together. A small file's time goes in waiting for answers and disks.
const atOnce = 16

// links serves the goroutines of one step, as a link makes one call at a time.
type links struct {
	to     *cluster
	ctx    context.Context
	idle   chan *link
	closed bool
}

func (c *cluster) newLinks(ctx context.Context) *links {
	// One more is for the goroutine that starts the others.
	return &links{to: c, ctx: ctx, idle: make(chan *link, atOnce+1)}
}

// use lends a link to one goroutine.
func (p *links) use(act func(*link) error) (err error) {
	var l *link
	select {
	case l = <-p.idle:
	default:
		if l, err = p.to.connect(p.ctx); err != nil {
			return err
		}
	}
	if err = act(l); p.closed {
		l.close()
	} else {
		p.idle <- l
	}
	return err
}

func (p *links) close() {
	for p.closed = true; len(p.idle) > 0; {
		(<-p.idle).close()
	}
}
