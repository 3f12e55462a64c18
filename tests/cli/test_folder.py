from tests.support.processes import sitewarden


def test_the_databases_are_private_even_in_a_folder_that_is_not(tmp_path):
    tmp_path.chmod(0o755)
    assert sitewarden("migrate", "--data", tmp_path, umask=0o022).returncode == 0
    modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.glob("*.db")}
    assert modes == dict.fromkeys(("broker.db", "catalog.db", "crawl.db"), 0o600)
