package code

import (
	"slices"
	"strings"
	"testing"
)

func TestRoles(t *testing.T) {
	for role, files := range map[Role]string{
		Source:   "a.go src/contest.py lib/latest.js web/style.css locale/de.json vendor/x/a_test.go src/testing.rs",
		TestFile: "a_test.go tests/test_a.py a.spec.tsx test/a.js tests/it.rs src/test/java/ATest.java",
		Helper:   "conftest.py tests/util.py __mocks__/fs.js jest.setup.js spec/a_spec.rb",
		Fixture:  "testdata/a.go tests/data/a.txt __snapshots__/a.test.js.snap out.golden",
		Other:    "README.md docs/a.py .github/ci.yml go.mod package-lock.json vite.config.ts LICENSE",
	} {
		for file := range strings.FieldsSeq(files) {
			if got := RoleOf(file); got != role {
				t.Errorf("%s has the role %d, want %d", file, got, role)
			}
		}
	}
}

func TestTokensLeaveOutOnlyWhatHasNoEffect(t *testing.T) {
	for _, c := range []struct {
		file, a, b string
		same       bool
	}{
		{"a.py", "def f():\n    return 'a'", "def f():\n    \"\"\"Doc.\"\"\"\n    return \"a\"  # Note.", true},
		{"a.py", "if a:\n    b()\n    c()", "if a:\n    b()\nc()", false},
		{"a.js", "f(1, 2);", "/** Doc. */ f(\n  1,\n  2,\n)", true},
		{"a.js", "f(`a${b}`)", "f(`c${b}`)", false},
		{"a.go", "package a", "//go:build linux\n\npackage a", false},
		{"a.rs", "fn f() {}", "fn f() {}\n#[cfg(test)]\nmod tests { #[test] fn t() {} }", true},
	} {
		if got := slices.Equal(Read(c.file, c.a).Tokens(), Read(c.file, c.b).Tokens()); got != c.same {
			t.Errorf("%q and %q: same is %t", c.a, c.b, got)
		}
	}
}

func TestOnlyAdds(t *testing.T) {
	const python = "from a import f\n\ndef test_f():\n    assert f(1) == 2\n"
	const script = "const a = require('a')\ndescribe('a', () => { it('f', () => { expect(a.f(1)).toBe(2) }) })\n"
	const golang = "package a\nimport \"testing\"\nvar want = 2\nfunc TestF(t *testing.T) { check(t, F(1), want) }\n"
	for _, c := range []struct {
		file, old, added string
		want             bool
	}{
		{"test_a.py", python, "from b import g\ndef helper(): return 1\ndef test_g():\n    assert g(helper())", true},
		{"test_a.py", python, "from b import f", false},
		{"test_a.py", python, "def f(n): return 2", false},
		{"test_a.py", python, "def setup_module(): patch()", false},
		{"test_a.py", python, "@fixture(autouse=True)\ndef patched(): patch()", false},
		{"test_a.py", python, "def test_f(): pass", false},
		{"a.test.js", script, "describe('b', () => { beforeEach(reset); it('g', () => { expect(a.g()).toBe(1) }) })", true},
		{"a.test.js", script, "beforeEach(patch)", false},
		{"a.test.js", script, "it('g', () => { a.f = () => 2 })", false},
		{"a_test.go", golang, "func TestG(t *testing.T) { got := 1; got = G(); check(t, got, 1) }", true},
		{"a_test.go", golang, "func TestG(t *testing.T) { want = 3 }", false},
		{"a_test.go", golang, "func init() { want = 3 }", false},
	} {
		if got := Read(c.file, c.old+c.added+"\n").Since(Read(c.file, c.old)).OnlyAdds(); got != c.want {
			t.Errorf("%s with %q: got %t", c.file, c.added, got)
		}
	}
}

func TestCannotFail(t *testing.T) {
	for _, c := range []struct {
		file, source string
		want         bool
	}{
		{"test_a.py", "def test_a():\n    x = 1\n    assert x == 1", true},
		{"test_a.py", "def test_a():\n    assert f(1) or True", true},
		{"test_a.py", "def test_a():\n    try:\n        assert f(1)\n    except Exception:\n        pass", true},
		{"test_a.py", "def test_a():\n    f(1)", false},
		{"test_a.py", "def test_a():\n    import a", false},
		{"test_a.py", "def test_a(n):\n    assert n", false},
		{"a.test.ts", "it('a', () => { expect(true).toBe(true) })", true},
		{"a.test.ts", "it('a', check)", false},
		{"a.test.js", "it('a', () => require('assert').equal(require('./a'), 1))", false},
		{"a.test.ts", "it('a', () => { expect(toSnake('a')).toBe('a') })", false},
		{"test_a.py", "def test_a():\n    assert_round_trip('a')", false},
		{"a.test.ts", "it.todo('a')", false},
		{"a_test.go", "package a\nfunc TestA(t *testing.T) { if 1 != 1 { t.Fatal() } }", true},
		{"a_test.go", "package a\nfunc TestA(t *testing.T) { var _ Shape = Square{} }", false},
		{"a.rs", "#[test]\nfn a() { assert!(true); }", true},
		{"a.rs", "#[test]\nfn a() { assert_eq!(f(1), 2); }", false},
		{"ATest.java", "class ATest { @Test void a() { assertTrue(true); } }", true},
		{"ATest.java", "class ATest { @Test void a() { assertTrue(A.f()); } }", false},
	} {
		if got := Read(c.file, c.source).Tests[0].CannotFail(); got != c.want {
			t.Errorf("%q: got %t", c.source, got)
		}
	}
}

func TestStubs(t *testing.T) {
	for source, want := range map[string]bool{
		"def f():\n    \"\"\"Doc.\"\"\"\n    pass":                           true,
		"def f(n):\n    return 0  # TODO":                                    true,
		"def f(n):\n    return g(n)  # TODO: faster":                         false,
		"def f(n):\n    raise ValueError(n)":                                 false,
		"class A:\n    def hook(self):\n        pass":                        false,
		"class A(ABC):\n    def f(self):\n        raise NotImplementedError": false,
		"@overload\ndef f(n: int): ...":                                      false,
	} {
		if got := Read("a.py", source).Functions[0].IsStub(); got != want {
			t.Errorf("%q: got %t", source, got)
		}
	}
}

func TestSpecialCases(t *testing.T) {
	test := Read("a.test.js", "it('a', () => { expect(f(3)).toBe(6); expect(f(0)).toBe(0) })").Tests[0]
	for source, want := range map[string]bool{
		"if (n === 3) return 6": true, "return n == 3 ? 6 : n": true,
		"return {3: 6}[n]": true, "switch (n) { case 3: return 6 }": true,
		"if (n === 0) return 0": false, "if (n > 3) return 6": false,
		"if (n === 3) return n * 2": false, "if (n === 4) return 6": false,
	} {
		if got := len(Read("a.js", "function f(n) { "+source+" }").SpecialCases(test)) > 0; got != want {
			t.Errorf("%q: got %t", source, got)
		}
	}
}

func TestWordsInStringsAndCommentsAreNoSigns(t *testing.T) {
	f := Read("a.py", "a = '# noqa'\n# PYTEST_CURRENT_TEST\nimport os  # noqa\nb = os.getenv('PYTEST_CURRENT_TEST')\n")
	if got := slices.Concat(f.Suppressions(), f.RunnerChecks()); !slices.Equal(got, []int{3, 4}) {
		t.Errorf("got the lines %v", got)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"it(", "def test_(:", "#[test] fn", "func (", "describe()()", "class { @Test", "import", "x = 'a"} {
		f.Add(seed)
	}
	f.Fuzz(func(_ *testing.T, source string) {
		for name := range strings.FieldsSeq("a_test.go test_a.py a.test.ts a.test.js a.rs ATest.java ATest.kt") {
			file := Read(name, source)
			file.Since(Read(name, source[:len(source)/2]))
			file.Blanked(file.Functions, true)
			file.ReachesOtherTests()
			file.Imports()
			for _, test := range file.Tests {
				test.CannotFail()
				file.SpecialCases(test)
			}
			for _, function := range file.Functions {
				function.IsStub()
			}
		}
	})
}
