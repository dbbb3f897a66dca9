from typing_model.commands import main

if __name__ == "__main__":
    main.run_as_program("python -m typing_model")
