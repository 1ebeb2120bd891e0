import grimp
import networkx


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and under TYPE_CHECKING count too."""
    package = grimp.build_graph("dsh_tui", cache_dir=None)
    imported = {module: package.find_modules_directly_imported_by(module) for module in package.modules}
    imports = networkx.DiGraph(imported)
    assert imports.has_edge("dsh_tui.actions.steps", "dsh_tui.host.client")  # one that is only for types
    assert [sorted(group) for group in networkx.strongly_connected_components(imports) if len(group) > 1] == []
