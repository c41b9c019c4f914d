"""A small open language model from Hugging Face, as an agent.

It needs `pip install "transformers>=5.27"`, and downloads about 270 MB when it is first asked.
From this folder:

    teeter puzzles wreck_that_tower small_model:agent random --count 24 --workers 1
    teeter eval wreck_that_tower small_model:agent random --games 2 --workers 1
"""

from functools import cache
from itertools import takewhile
from operator import eq

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

import teeter

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# A model this small loses its way if it reasons first, so its reply is begun for it.
OPENING, MOST_TOKENS = "Answer:", 16


@cache
def loaded():
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    return AutoTokenizer.from_pretrained(MODEL), model, DynamicCache(config=model.config), []


def small_model(prompt: str) -> str:
    tokenizer, model, memory, remembered = loaded()
    chat = [{"role": "user", "content": prompt}, {"role": "assistant", "content": OPENING}]
    given = tokenizer.apply_chat_template(chat, continue_final_message=True, return_tensors="pt")
    tokens = given["input_ids"][0].tolist()
    # Every prompt begins with the same rules, so the model reads only what is new.
    same = sum(takewhile(bool, map(eq, remembered, tokens[:-1])))
    if extra := memory.get_seq_length() - same:
        memory.crop(-extra)
    remembered[:] = tokens
    written = model.generate(**given, cache=memory, max_new_tokens=MOST_TOKENS, do_sample=False)
    return OPENING + tokenizer.decode(written[0, len(tokens) :], skip_special_tokens=True)


agent = teeter.agents.from_text(small_model)
