PAGE = """
    import streamlit as st
    from log import entries

    if "store" not in st.session_state:
        st.session_state.store = "data"
        entries.append("opened")
    with st.sidebar:
        shelf = st.selectbox("Shelf", ["top", "bottom"])
    left, right = st.columns(2)
    if left.button("Wipe", key="wipe"):
        entries.append("wiped")
    if right.button("Search", key="search"):
        entries.append([st.session_state["store"], shelf])
    if question := st.chat_input():
        entries.append(question)
        st.stop()
        entries.append("went on")
"""
FILES = {"page.py": PAGE, "log.py": "entries = []"}


def test_a_page_that_is_imported_has_no_widget_touched(agrees):
    source = "import streamlit\nstreamlit.session_state.clear()\nimport page\nfrom log import entries as result"
    agrees(source, ["opened"], FILES, heavy="streamlit")


def test_each_app_test_keeps_its_own_state_between_runs(agrees):
    source = """
        from log import entries as result
        from streamlit.testing.v1 import AppTest
        first = AppTest.from_file("page.py", default_timeout=60).run()
        first.button(key="search").click().run()
        first.chat_input[0].set_value("why").run()
        second = AppTest.from_file("page.py", default_timeout=60)
        second.session_state["store"] = "/tmp"
        second.run().button(key="search").click()
        second.run()
    """
    agrees(source, ["opened", ["data", "top"], "why", ["/tmp", "top"]], FILES, heavy="streamlit")
