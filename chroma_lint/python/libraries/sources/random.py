import _model


def choice(elements):
    return list(elements)[_model.unknown("it comes from random.choice()")]


def choices(population, *arguments, **options):
    return [choice(population) for _ in _model.unknown("it comes from random.choices()")]


sample = choices


def shuffle(elements):
    elements.sort(key=lambda element: _model.unknown("it comes from random.shuffle()"))
