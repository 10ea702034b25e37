package lualib

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"holdfast/core/script/lua"
)

// Besides what each of these checks, no input may make a function panic.

func FuzzPattern(f *testing.F) {
	for _, pattern := range []string{"(a*(.)%w(%s*))", "%b()", "%f[%w]%w+", "[^]%-a-c]-$", "()(a)%2", "^[%", "%"} {
		f.Add("f(aa, b-c) ", pattern)
	}
	f.Fuzz(func(t *testing.T, subject, pattern string) {
		r := newRig(t)
		if results, err := r.call("string.gsub", str(subject), str(pattern), str("%0")); err == nil && results[0] != str(subject) {
			t.Errorf("replacing each match by itself gave %q", results[0])
		}
		if results, err := r.call("string.find", str(subject), str(pattern)); err == nil && results[0] != lua.Nil {
			if first, last := results[0].(num), results[1].(num); first < 1 || last < first-1 || int(last) > len(subject) {
				t.Errorf("found %v to %v", first, last)
			}
		}
		results, err := r.call("string.find", str(subject), str(pattern), num(1), lua.True)
		if err != nil {
			return
		}
		if found, _ := results[0].(num); int(found) != strings.Index(subject, pattern)+1 {
			t.Errorf("plain search found %v", results[0])
		}
	})
}

func FuzzFormat(f *testing.F) {
	for _, format := range []string{"%-08.3f", "%#.0g", "%#.0e", "%+5.2d", "%#x", "%c", "%q", "%.3s", "%", "%%"} {
		f.Add(format, -12.5)
	}
	f.Fuzz(func(t *testing.T, format string, n float64) {
		const longest = len("-.") + 309 + 99
		results, err := newRig(t).call("string.format", str(format), num(n))
		if err == nil && len(results[0].(str)) > len(format)+longest {
			t.Errorf("got %q", results[0])
		}
	})
}

func FuzzJSON(f *testing.F) {
	for _, text := range []string{`{"a":[1,-2.5e3,null,true],"b":{}}`, `"\ud83d\ude00\n"`, `"\u12`, "0x1p-2", "nan(1)", "[1,"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := newRig(t)
		results, err := r.call("cjson.decode", str(text))
		if err != nil {
			// Go accepts half of a surrogate pair.
			if json.Valid([]byte(text)) && strings.HasPrefix(err.Error(), "Expected") && !strings.Contains(err.Error(), "unicode") {
				t.Errorf("valid JSON gave %v", err)
			}
			return
		}
		if encoded, ok := checkRoundTrip(r, "cjson.encode", "cjson.decode", results[0]); ok && !json.Valid([]byte(encoded)) {
			t.Errorf("encoded as %q", encoded)
		}
	})
}

func FuzzMessagePack(f *testing.F) {
	for _, data := range []string{"\x82\xa1a\x92\x01\xd1\xff\x00\x02\xcb\x3f\xb9\x99\x99\x99\x99\x99\x9a", "\xdf\xff\xff\xff\xff", "\xdb\xff", "\x93\xc0\xc2\xc3"} {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data string) {
		r := newRig(t)
		results, err := r.call("cmsgpack.unpack_one", str(data))
		if err != nil || len(results) < 2 {
			return
		}
		// The first round may cut off what is nested too deeply, and reorder keys.
		if results, err = r.call("cmsgpack.pack", results[1]); err != nil {
			return
		}
		if results, err = r.call("cmsgpack.unpack", results[0]); err == nil {
			checkRoundTrip(r, "cmsgpack.pack", "cmsgpack.unpack", results[0])
		}
	})
}

// checkRoundTrip checks that v's encoding, if it has one, decodes to a value
// with an encoding of the same length.
func checkRoundTrip(r *rig, encode, decode string, v lua.Value) (encoded str, ok bool) {
	results, err := r.call(encode, v)
	if err != nil {
		return "", false
	}
	encoded = results[0].(str)
	if results, err = r.call(decode, encoded); err == nil {
		results, err = r.call(encode, results[0])
	}
	if !errors.Is(err, errBudget) && (err != nil || len(results[0].(str)) != len(encoded)) {
		r.Errorf("%q came back as %q, %v", encoded, results, err)
	}
	return encoded, true
}

func FuzzStruct(f *testing.F) {
	for _, format := range []string{">bHi3", "!4 bd", "Bc0s", "i0I32x", "c99999999999", "dc0"} {
		f.Add(format, "\x02"+strings.Repeat("abc\x00", 10), 1)
	}
	f.Fuzz(func(t *testing.T, format, data string, start int) {
		r := newRig(t)
		values, err := r.call("struct.unpack", str(format), str(data), num(start))
		if err != nil {
			return
		}
		last := len(values) - 1
		packed, err := r.call("struct.pack", append([]lua.Value{str(format)}, values[:last]...)...)
		size, sizeErr := r.call("struct.size", str(format))
		if sizeErr != nil || start != 1 {
			return
		}
		if err != nil || size[0] != num(len(packed[0].(str))) || size[0] != values[last].(num)-1 {
			t.Errorf("size %v, but read up to %v and packed %q, %v", size[0], values[last], packed, err)
		}
	})
}
