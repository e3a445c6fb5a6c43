import gc
import pickle
import weakref

from pipelines.memo import Memo


class Built:
    pass


def test_the_latest_result_of_each_name_is_kept_until_its_inputs_change():
    memo = Memo()
    first = memo.get("a", (1,), Built)
    assert memo.get("b", (1,), Built) is not first and memo.get("a", (1,), Built) is first
    assert memo.get("a", (2,), Built) is not first
    assert Memo().get("a", (2,), Built) is not memo.get("a", (2,), Built)
    assert pickle.loads(pickle.dumps(memo)).get("a", (2,), list) == []


def test_shared_results_live_as_long_as_any_memo_holds_them_or_what_was_built_from_them():
    def parts(memo):
        return [weakref.ref(memo.get("part", (n,), Built, is_shared=True)) for n in range(3)]

    memos = [Memo()]
    built = memos[0].get("whole", (), lambda: parts(memos[0]))
    assert all(each() for each in built) and parts(Memo()) == built
    memos.clear()
    gc.collect()
    assert not any(each() for each in built)


def test_memos_of_one_trunk_keep_their_own_results_and_find_each_other_s_latest():
    trunk, built = Memo(), []
    views = Memo(trunk), Memo(trunk)
    for frame in range(2):
        for number, memo in enumerate(views):
            for key in ("pose", frame), ("camera", number):
                assert memo.get(key[0], key, lambda key=key: built.append(key) or key) == key
    assert built == [("pose", 0), ("camera", 0), ("camera", 1), ("pose", 1)]
