//go:build redis

package conformance

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"holdfast/server/client"
	"holdfast/test/conformance/target"
)

// describing runs the body of a script and spells out its results or its error,
// leaving out what may differ: the order of keys and the sign of a NaN.
func describing(body string) string {
	return `
		local function show(v)
			if type(v) == "string" then return string.format("%q", v) end
			if type(v) == "number" then return v ~= v and "nan" or string.format("%.17g", v) end
			if type(v) == "userdata" then return "null" end
			if type(v) ~= "table" then return tostring(v) end
			local entries = {}
			for key, value in pairs(v) do entries[#entries + 1] = show(key) .. "=" .. show(value) end
			table.sort(entries)
			return "{" .. table.concat(entries, " ") .. "}"
		end
		local a, b, c = ARGV[1], ARGV[2], ARGV[3]
		local ok, results = pcall(function() ` + body + ` end)
		return ok and show(results) or (string.gsub(results, "^user_script:%d+: ", ""))`
}

// A textSource draws an argument of a script.
type textSource func(*rand.Rand) string

// pieces joins up to so many of the choices, which are parted by |.
func pieces(most int, choices string) textSource {
	all := strings.Split(choices, "|")
	return func(r *rand.Rand) string {
		var text strings.Builder
		for range 1 + r.IntN(most) {
			text.WriteString(all[r.IntN(len(all))])
		}
		return text.String()
	}
}

func inTurn(sources ...textSource) textSource {
	return func(r *rand.Rand) string {
		var text strings.Builder
		for _, source := range sources {
			text.WriteString(source(r))
		}
		return text.String()
	}
}

// anyNumber stays within a long, beyond which C's casts depend on the processor.
func anyNumber(r *rand.Rand) string {
	f := math.Ldexp(r.Float64()-0.5, r.IntN(80)-20)
	return strconv.FormatFloat(f, 'g', r.IntN(18), 64)
}

var (
	luaSubject  = pieces(8, "a|a|b|ab|B|1| |(|)|-|]|%|\x00|\xe9|")
	luaPattern  = pieces(6, "a|a|b|.|.|%a|%d|%W|%s|%z|%p|*|*|+|-|?|(|)|()|(.)|(a*)|%1|%2|[ab]|[^a]|[a-c]|[%a-]|[]]|[|]|^|$|%b()|%baa|%f[%w]|%f|%|%%|\x00|")
	luaTemplate = pieces(3, "x|%0|%1|%2|%%|%|%a|")
	luaPosition = pieces(1, "1|1|1|2|0|-1|-3|5|20|-20")
	luaFormat   = inTurn(pieces(1, "%|<%"), pieces(3, "|||-|+| |#|0"), pieces(1, "||1|8|25|100"), pieces(1, "||.|.0|.3|.17|.40"),
		pieces(1, "d|i|x|X|o|e|E|f|f|g|g|G|s|q|l|"), pieces(1, "|>|%%"))
	luaNumeral = pieces(4, "0|1|9|12|.|-|+|e|E|x|0x|p|f|inf|nan| |\t|_|(|)|e308|e-320")
	luaJSON    = pieces(7, `[|[|]|]|{|}|{"k":|[1,|,|:|"a"|"|\|\n|\u00e9|\ud83d|\ude00|\u12|1|-|0|.5|e3|0x|+|true|null|nan|Inf| |{"a":[1,{}]}|[]`)
	luaPacked  = pieces(7, "\x00|\x01|\x02|\x7f|\xff|\x80|\x81|\x90|\x91|\x92|\xa1|\xa1k|\xc0|\xc1|\xc2|\xc3|\xc4|\xca|\xcb|\xcc|\xcd|\xce|\xcf|"+
		"\xd0|\xd1|\xd2|\xd3|\xd9|\xda\x00|\xdc\x00|\xde\x00|\x00\x00\x00|\x3f\xf0\x00\x00")
	luaLayout = pieces(4, "b|B|h|H|i|I|l|L|T|f|d|i3|I5|x|c|c2|c0|s|>|<|!|!2|!3| |z|7")
)

func TestLuaLibrariesOnRedis(t *testing.T) {
	dial := func(start target.Starter) *client.Conn {
		conn, err := client.Dial(t.Context(), start(t, "").Addr, client.Options{})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	holdfast, redis := dial(target.Bare), dial(target.Redis)

	for body, sources := range map[string][]textSource{
		`return {string.find(a, b, c)}`:        {luaSubject, luaPattern, luaPosition},
		`return {string.find(a, b, c, true)}`:  {luaSubject, pieces(2, "a|b|.|\x00|"), luaPosition},
		`return {string.match(a, b, c)}`:       {luaSubject, luaPattern, luaPosition},
		`return {string.gsub(a, b, c)}`:        {luaSubject, luaPattern, luaTemplate},
		`return {string.sub(a, b, c)}`:         {luaSubject, luaPosition, luaPosition},
		`return {string.byte(a, b, c)}`:        {luaSubject, luaPosition, luaPosition},
		`return {string.format(a, b)}`:         {luaFormat, anyNumber},
		`return {string.format(a, b + 0)}`:     {luaFormat, pieces(1, "0|-0|1|0.5|2.5|9.9999|100000|999999.4|1e-4|1e-5")},
		`return {math.abs(a)}`:                 {luaNumeral},
		`return {cjson.decode(a)}`:             {luaJSON},
		`return {cjson.encode({a, b + 0})}`:    {luaSubject, anyNumber},
		`return {cmsgpack.unpack(a)}`:          {luaPacked},
		`return {cmsgpack.pack(a + 0, {b})}`:   {anyNumber, luaSubject},
		`return {struct.pack(a, b, c, b)}`:     {luaLayout, anyNumber, anyNumber},
		`return {struct.unpack(a, b .. b, c)}`: {luaLayout, luaPacked, luaPosition},
		`return {struct.size(a)}`:              {luaLayout},

		`return {bit.bxor(a, b), bit.arshift(a, b), bit.ror(a, b), bit.tohex(a, c), math.fmod(a, b)}`: {anyNumber, anyNumber, luaPosition},
		`local t = {} for x, y in string.gmatch(a, b) do t[#t + 1] = {x, y} end return t`:             {luaSubject, luaPattern},
		`local t = {} for i = 1, #a do t[i] = i end
		 table.sort(t, function(i, j) return a:byte(i) < a:byte(j) end) return t`: {pieces(30, "a|b|c|d")},
	} {
		script, r := describing(body), rand.New(rand.NewPCG(*firstSeed, 0))
		for range 2000 {
			command := []string{"EVAL", script, "0"}
			for _, source := range sources {
				command = append(command, source(r))
			}
			got, err := holdfast.Do(t.Context(), command...)
			want, redisErr := redis.Do(t.Context(), command...)
			if err != nil || redisErr != nil || got.Text != want.Text {
				t.Errorf("%s\nwith %q (-seed %d)\n got %q, %v\nwant %q, %v", body, command[3:], *firstSeed, got.Text, err, want.Text, redisErr)
				break
			}
		}
	}
}
