package sparkfile

import (
	"bytes"
	"context"

	"github.com/blockserde/blockserde"
	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// offers are the classes that content can point to.
type offers []blockserde.Offer

// byMagic returns the class of a role whose streams begin as head does, or as
// head would if it were not cut. The longest magic wins.
func (o offers) byMagic(role sdk.Role, head []byte) (found sdk.Info) {
	for _, offer := range o {
		if offer.Role == role && len(offer.Magic) > len(found.Magic) && begins(head, offer.Magic) {
			found = offer.Info
		}
	}
	return found
}

func begins(head, magic []byte) bool {
	return len(head) > 0 && (bytes.HasPrefix(head, magic) || len(head) < headSize && bytes.HasPrefix(magic, head))
}

// magicOf returns the magic that head begins with.
func (o offers) magicOf(head []byte) []byte {
	if codec := o.byMagic(sdk.RoleCodec, head); codec.Magic != nil {
		return codec.Magic
	}
	return o.byMagic(sdk.RoleSerializer, head).Magic
}

func (f *File) settings() config.Block { return f.env.Manager().Settings().Blocks[f.block.Type()] }

// isSet tells a user's choice from a default.
func (f *File) isSet(key string) bool {
	_, set := f.settings().Conf.Lookup(key)
	return set
}

func (f *File) limits() value.Limits { return f.settings().Limits }

func (f *File) find(ctx context.Context, role sdk.Role, name string) (sdk.Info, error) {
	if known, ok := f.found[name]; ok && known.Role == role {
		return known, nil
	}
	offer, err := f.env.Manager().Registry().Find(ctx, role, name)
	if err == nil {
		f.found[name] = offer.Info
	}
	return offer.Info, err
}

// expectsCodec reports whether Spark, as configured, compresses such a file.
func (f *File) expectsCodec() bool {
	switch f.Format {
	case Checkpoint:
		return f.env.Manager().Settings().CheckpointCompress
	case EventLog, ObjectFile:
		return false // spark.io.compression.codec is not theirs
	default:
		return f.settings().Compress
	}
}

// pickCodec returns the class that decompresses a segment, or nothing. A codec
// that the user chose holds wherever Spark would use it; elsewhere the content tells.
func (f *File) pickCodec(ctx context.Context, head []byte) (string, error) {
	if f.options.Codec != "" {
		info, err := f.find(ctx, sdk.RoleCodec, f.options.Codec)
		return info.Name, err
	}
	byContent := f.offers.byMagic(sdk.RoleCodec, head).Name
	if !f.isSet(config.KeyCodec) || !f.expectsCodec() && (byContent != "" || !f.isUnnamed()) {
		return byContent, nil
	}
	chosen, err := f.find(ctx, sdk.RoleCodec, f.settings().Codec)
	plain := f.offers.byMagic(sdk.RoleSerializer, head).Name != "" || bytes.HasPrefix(head, eventStart)
	// Whether checkpoints are compressed differs by version, which the user need not give.
	optional := !f.expectsCodec() || f.Format == Checkpoint && byContent == "" && len(head) > 0
	if err == nil && optional && (chosen.Magic != nil || plain) {
		return "", nil
	}
	return chosen.Name, err
}

// pickSerializer returns the class that reads a stream, and says why if that is
// an assumption.
func (f *File) pickSerializer(ctx context.Context, head []byte) (class, assumption string, err error) {
	m := f.env.Manager()
	class = m.Pipeline(f.block, host.OfTypes(f.options.Types...)).Serializer.Class
	if class == config.UnsafeRowSerializer {
		return class, "", nil
	}
	if byContent := f.offers.byMagic(sdk.RoleSerializer, head).Name; byContent != "" {
		return byContent, "", nil
	}
	settings := f.settings()
	autoPick := settings.AutoPick && f.Format != Checkpoint && f.Format != Broadcast
	if !autoPick {
		class = settings.Serializer
	}
	info, err := f.find(ctx, sdk.RoleSerializer, class)
	pickedAlready := len(f.options.Types) > 0
	if err != nil || info.Magic == nil || len(head) == 0 && pickedAlready || f.isSet(config.KeySerializer) && (!autoPick || pickedAlready) {
		return info.Name, "", err
	}
	return config.KryoSerializer, "the bytes do not begin as " + value.SimpleName(info.Name) +
		"'s do, so they are taken for Kryo's, which have no magic", nil
}

// pairs reports whether keys and values alternate.
func (f *File) pairs() bool {
	if len(f.options.Types) > 0 {
		return len(f.options.Types) == 2
	}
	return f.isShuffleOrSpill()
}

func (f *File) isShuffleOrSpill() bool {
	return f.block.Type() == config.Shuffle || f.block.Type() == config.Spill
}
