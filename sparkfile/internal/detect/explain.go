package detect

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/blockserde/blockserde/internal/lazy"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
	"github.com/blockserde/blockserde/sparkfile/internal/kind"
)

var stateFile = lazy.Regexp(`\d\.(delta|snapshot|changelog)$`)

// Attempt is what was seen of a stream that failed.
type Attempt struct {
	// Stored is the start of the stored bytes, Decrypted the same past the cipher, and
	// Content past the codec.
	Stored, Decrypted, Content []byte
	Codec                      string
	Choice                     Choice
	Records                    int64
	Err                        error
}

// Explain returns advice for a stream that failed, and whether the stream is probably
// not what it was read as, so that a cut in it means nothing.
func (d *Detector) Explain(a Attempt) (hint string, misread bool) {
	if d.Source.RefuseStateFile() != nil { // which has said all
		return "", true
	}
	if content := d.Source.Kind.Content; content.IsText() || content == kind.Writables {
		return "", false // nothing was guessed, and their errors say what helps
	}
	hint = cmp.Or(d.textHint(a), d.otherKind(a))
	if hint != "" {
		if d.Source.IsUnnamed() && a.Codec == "" && bytes.HasPrefix(a.Content, []byte{0}) && (a.Choice.IsKryo || a.Choice.IsSpill) && foreignStart(a.Content) == "" {
			hint += " " + plainKryoHint // sizes begin with a zero, and so does Kryo's null
		}
		return hint, true
	}
	if d.IsGuessed && isMisfit(a.Err) {
		return "The schema is a guess from a sample, and this row does not fit it: edit the guess, and give it as --schema.", false
	}
	const fewRecords = 8
	isUnsigned := !d.IsSigned(a.Stored) && !d.IsSigned(a.Decrypted) && d.byMagic(sdk.RoleCodec, a.Decrypted).Name == ""
	isNamedClass := d.Source.IsUnnamed() && bytes.HasPrefix(a.Content, []byte(classByName))
	readsAsKryo := d.Source.IsUnnamed() && a.Choice.IsKryo && !a.Choice.IsForeign && !d.IsEncrypted() && errors.Is(a.Err, sdk.ErrUnsupported)
	switch {
	case d.Source.Kind.Encrypted && isUnsigned && a.Records <= fewRecords && LooksRandom(a.Decrypted) && !isNamedClass && !readsAsKryo:
		hint = d.explainRandom(a)
		if a.Choice.IsForeign && d.Source.IsUnnamed() && !d.IsEncrypted() && a.Codec == "" {
			hint += " " + plainKryoHint // a short value with registered classes has no names either
		}
		return hint, d.ExpectsCodec() && a.Codec == ""
	case d.IsEncrypted() && a.Records == 0 && a.Choice.IsKryo && a.Codec == "" && !errors.Is(a.Err, sdk.ErrTruncated):
		return "A wrong key would look the same.", false
	case a.Choice.IsForeign && a.Codec != "":
		return "Other programs use this codec too: decompress prints the bytes beneath it.", true
	case a.Choice.IsForeign && d.Source.IsUnnamed():
		return "If Kryo did write it, say so with --block or --type, and give the job's settings. " + plainKryoHint, true
	case a.Choice.IsSpill && a.Records == 0 && d.Source.IsUnnamed() && !d.HasSchema() && errors.Is(a.Err, sdk.ErrTruncated):
		return "If Kryo wrote it, and its first value is null, say so with --block or --type. " + plainKryoHint, true
	case a.Choice.IsKryo && d.Source.IsUnnamed():
		return plainKryoHint, false
	default:
		return "", false
	}
}

// otherKind names what the start of a stream shows it to be.
func (d *Detector) otherKind(a Attempt) string {
	byContent := d.byMagic(sdk.RoleCodec, a.Decrypted).Name
	isRecognised := byContent != "" || d.IsSigned(a.Content) || d.Source.Kind.Content == kind.Events && bytes.HasPrefix(a.Content, []byte("{"))
	// Types are the user's word that Kryo's records are there, whatever they look like.
	guessedKryo := a.Choice.IsKryo && len(d.Types) == 0 && a.Records == 0
	switch {
	case byContent != "" && byContent != a.Codec:
		return "The bytes begin as those of " + value.SimpleName(byContent) + " do; leave the codec unset, or set that one."
	case a.Records > 0:
		return ""
	case !isRecognised && foreignStart(a.Decrypted) != "":
		return foreignStart(a.Decrypted)
	case a.Choice.IsKryo && foreignStart(a.Content) != "":
		return foreignStart(a.Content)
	case guessedKryo && stateFile().MatchString(d.Source.Name):
		return "It is probably a state file of Structured Streaming: use decompress, or decode the checkpoint's folder, with its offsets and commits."
	case guessedKryo && looksLikeRows(a.Content):
		return "It probably holds the rows of a SQL shuffle; give their columns with --schema, or try --schema guess."
	case d.failsAsRows(a):
		return "It does not begin as rows do; try it without --schema."
	case a.Choice.IsForeign || !isRecognised && !a.Choice.IsKryo && !a.Choice.LacksSchema && !a.Choice.IsSpill:
		return foreignContent(a.Content)
	default:
		return ""
	}
}

func (d *Detector) explainRandom(a Attempt) string {
	switch {
	case d.IsEncrypted():
		return "The decrypted bytes look random: the key is probably another one, or the file is not encrypted."
	case a.Choice.Serializer.Class == "" && a.Codec == "" && !d.ExpectsCodec() && !d.Source.IsUnnamed():
		return "Spark does not compress such a block unless it is told to, so try decode; if it is encrypted, give --encryption-key-file."
	default:
		return "The bytes look random: it is probably encrypted (give --encryption-key-file), or needs a codec's plugin."
	}
}
