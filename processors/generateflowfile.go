package processors

import (
	"cmp"
	"context"
	"math/rand/v2"

	"penstock/component"
)

// GenerateFlowFile declares GenerateFlowFile.
var GenerateFlowFile = &component.Spec{
	Type:    "GenerateFlowFile",
	NiFi:    origins["GenerateFlowFile"],
	Summary: "Makes FlowFiles of random or given content, to start a flow on a schedule or to test one.",
	Tags:    []string{"test", "random", "generate", "trigger"},
	Notes:   []string{"A batch may be of any size: it is made as fast as back pressure allows. `penstock run --once` makes one batch."},
	Properties: []component.Property{
		{Key: "custom_text", OlderKeys: []string{"generate-ff-custom-text"}, Kind: component.Expression, Help: "The content, in place of random data."},
		{Key: "attributes", Kind: component.Expression, Map: true, Help: "The attributes to set, by name."},
		{Key: "batch_size", Kind: component.Count, Default: "1", Help: "How many FlowFiles each run makes."},
		{Key: "file_size", Kind: component.Size, Default: "0 B", Help: "The size of random data."},
		{Key: "data_format", Kind: component.Choice, Default: "text", Choices: []string{"text", "binary"}, Help: "Whether random data is letters and digits, or any bytes."},
		{
			Key: "unique_flowfiles", Kind: component.Bool, Default: "false",
			Help: "Whether each FlowFile gets its own random data and its own evaluation of `${}`. Otherwise all of a batch are alike, and share their content on disk.",
		},
		{Key: "mime_type", Kind: component.Text, Help: "The value of `mime.type`."},
		charsetProperty,
	},
	Relationships: []component.Relationship{{Name: component.Success, Help: "The new FlowFiles."}},
	Writes:        []component.WrittenAttribute{{Name: component.AttrMimeType, Help: "As `mime_type` says."}},
	Source:        true,
	Poll:          "1 min",
	NewProcessor:  newGenerateFlowFile,
}

type generateFlowFile struct {
	text           *component.Template
	attributes     assignments
	content        *content
	batchSize      int
	size           int64
	binary, unique bool

	// made counts the committed FlowFiles of this batch, and madeBefore is what it was before the last step.
	made, madeBefore int
	seed             uint64
	rendered         string
	layer            []component.Attribute
	setter           setter
	out              output
	chunk            []byte
}

func newGenerateFlowFile(config *component.Config) (_ component.Processor, err error) {
	g := &generateFlowFile{
		text: config.Template("custom_text"), content: newContent(config, ""), batchSize: config.Count("batch_size"), size: config.Size("file_size"),
		binary: config.Text("data_format") == "binary", unique: config.Bool("unique_flowfiles"), seed: rand.Uint64(),
	}
	if g.text != nil && g.binary {
		return nil, component.Invalid("data_format", "binary is for random data; remove it or custom_text")
	}
	if g.text == nil {
		g.content.charset, g.chunk = nil, make([]byte, min(g.size, chunkSize))
	}
	if g.attributes, err = readAssignments(config, "attributes"); config.Has("mime_type") {
		g.attributes = append(assignments{{component.AttrMimeType, plain(config.Text("mime_type"))}}, g.attributes...)
	}
	return g, err
}

func (g *generateFlowFile) Reset() { g.made = g.madeBefore }

func (g *generateFlowFile) Process(ctx context.Context, s component.Session) (err error) {
	g.madeBefore = g.made
	count, room := s.Room()
	var content component.Content
	for i := 0; i < min(count, takeLimit) && g.made < g.batchSize && room > 0; i++ {
		if g.unique || g.made == 0 {
			err = g.render()
		}
		if err == nil && (g.unique || i == 0) {
			content, err = g.write(ctx, s)
		}
		if err != nil {
			return err
		}
		f := s.Create()
		f.Content = content
		g.setter.set(f, g.layer...)
		s.Transfer(f, component.Success)
		g.made, room = g.made+1, room-content.Size
	}
	if g.made == g.batchSize {
		g.made = 0
	} else {
		s.WakeAfter(0)
	}
	return nil
}

func (g *generateFlowFile) render() (err error) {
	none := (*component.Attributes)(nil)
	if g.text != nil {
		if g.rendered, err = g.text.Render(none); err != nil {
			return err
		}
	}
	if g.unique {
		g.seed = rand.Uint64()
	}
	g.layer, err = g.attributes.render(g.layer[:0], none)
	return err
}

const randomText = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func (g *generateFlowFile) write(ctx context.Context, s component.Session) (component.Content, error) {
	g.out.start(s, g.content)
	g.out.put(g.rendered)
	var random rand.PCG
	random.Seed(g.seed, g.seed)
	var err error
	for left := g.size; g.text == nil && left > 0 && err == nil; left -= chunkSize {
		chunk, bits := g.chunk[:min(left, chunkSize)], uint64(0)
		for i := range chunk {
			if bits >>= 8; i%8 == 0 {
				bits = random.Uint64()
			}
			if chunk[i] = byte(bits); !g.binary {
				chunk[i] = randomText[int(chunk[i])*len(randomText)>>8]
			}
		}
		_, err = g.out.Write(chunk)
		err = cmp.Or(err, ctx.Err())
	}
	return g.out.finish(err)
}
