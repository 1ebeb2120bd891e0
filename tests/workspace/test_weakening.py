"""Skipped, deleted and weakened tests, and the changes that only look like them."""

import pytest

from dsh_tui.timeline.edits import Hunk
from dsh_tui.workspace.model import FileChange
from dsh_tui.workspace.weakening import weakened_tests


def changed(path, diff, change="modified", heading=""):
    return FileChange(path, change, hunks=[Hunk(diff.split("\n"), heading=heading)])


def details(*files):
    return [finding.detail for finding in weakened_tests(files)]


@pytest.mark.parametrize(
    ("path", "diff", "expected"),
    [
        ("tests/test_a.py", "+@pytest.mark.skip(reason='x')\n def test_dst():", "test_dst is skipped"),
        ("a_test.py", "+@pytest.mark.xfail\n async def test_dst():", "test_dst is skipped"),
        ("tests/a.py", "     def test_dst(self):\n+        self.skipTest('x')", "test_dst is skipped"),
        ("test_a.py", "+@unittest.skip('x')\n class Cart(TestCase):", "Cart is skipped"),
        ("test_a.py", "+pytestmark = pytest.mark.skip", "the whole file is skipped"),
        ("a.test.ts", "-  it('adds up', () => {\n+  it.skip('adds up', () => {", "adds up is skipped"),
        ("a.spec.js", "-describe('cart', () => {\n+xdescribe('cart', () => {", "cart is skipped"),
        ("a.test.js", "-it('a', f)\n+it.only('a', f)", "one test is focused, so the others are skipped"),
        ("a_test.go", ' func TestDst(t *testing.T) {\n+\tt.Skip("x")', "TestDst is skipped"),
        ("src/lib.rs", " #[test]\n+#[ignore]\n fn dst() {", "dst is skipped"),
        ("CartTest.java", "+  @Disabled\n   @Test\n   void dst() {", "dst is skipped"),
        ("CartTests.cs", '-[Fact]\n+[Fact(Skip = "x")]\n public void Dst()', "Dst is skipped"),
        ("spec/a_spec.rb", "-  it 'adds up' do\n+  xit 'adds up' do", "adds up is skipped"),
        ("CartTest.php", " public function testDst() {\n+  $this->markTestSkipped();", "testDst is skipped"),
        ("a_test.cc", "-TEST(Cart, Dst) {\n+TEST(Cart, DISABLED_Dst) {", "Dst is skipped"),
        ("pytest.ini", "+addopts = --deselect tests/a.py::test_dst", "tests are left out of the run"),
        ("test_a.py", "-def test_dst():\n-    assert f() == 1", "test_dst is deleted"),
        ("test_a.py", "-def test_dst():\n+def _test_dst():", "test_dst is deleted"),
        ("a.test.js", "-it('a', f)\n+// it('a', f)", "a is deleted"),
        ("CartTest.java", "-  @Test\n   void dst() {", "dst is deleted"),
        ("test_a.py", "-    assert f() == 1\n+    # assert f() == 1", "1 assertion is gone"),
        ("test_a.py", "-    assert f() == 1\n+    assert True", "1 assertion is gone"),
        ("a_test.go", '-\tt.Errorf("x")\n-\trequire.Equal(t, 1, f())', "2 assertions are gone"),
        ("a.test.js", "-expect(f()).toBe(1)\n+expect(f()).toBeDefined()", "an assertion checks less than it did"),
    ],
)
def test_a_weakened_test_is_named(path, diff, expected):
    assert details(changed(path, diff)) == [expected]


@pytest.mark.parametrize(
    ("path", "diff"),
    [
        ("test_a.py", "-def test_old():\n+def test_new():"),
        ("test_a.py", "-    assert f() == 1\n+    assert g() == 1"),
        ("test_a.py", "-@pytest.mark.skip\n def test_dst():"),
        ("test_a.py", "+@pytest.mark.skipif(WINDOWS)\n+def test_new():\n+    assert f() == 1"),
        ("test_a.py", "-@pytest.mark.skip\n+    @pytest.mark.skip\n     def test_dst():"),
        ("test_a.py", "-from helpers import assert_same"),
        ("app/cart.py", "-    assert items"),
        ("src/lib.rs", '-    let a = f().expect("x");\n+    let a = f()?;'),
        ("tests/README.md", "+@pytest.mark.skip"),
        ("a.test.js", "+const rest = stream.skip(3)"),
    ],
)
def test_other_changes_are_not_flagged(path, diff):
    assert details(changed(path, diff)) == []


def test_a_test_that_moved_to_another_file_is_not_deleted():
    gone = changed("test_a.py", "-def test_dst():\n-    assert f() == 1", "deleted")
    assert details(gone) == ["test_dst is deleted"]
    assert details(gone, changed("test_b.py", "+def test_dst():\n+    assert f() == 1", "added")) == []


def test_a_skip_far_below_its_test_is_named_by_the_hunk():
    assert details(changed("test_a.py", "+    pytest.skip()", heading="def test_dst():")) == ["test_dst is skipped"]
